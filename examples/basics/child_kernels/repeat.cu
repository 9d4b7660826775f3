#include "repeat.h"

#include "../support/device_array.h"

namespace {

__global__ void fill(int* out, std::size_t count, int value) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = value;
}

// Runs differ in length, so each gets a grid of its own size, launched from the device.
__global__ void fill_runs(const std::size_t* starts, int runs, int* out, cudaError_t* failure) {
  const int run = blockIdx.x * blockDim.x + threadIdx.x;
  if (run >= runs) return;
  const std::size_t count = starts[run + 1] - starts[run];
  if (count == 0) return;
  fill<<<(count - 1) / kBlockSize + 1, kBlockSize>>>(out + starts[run], count, run);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) *failure = status;
}

}  // namespace

std::vector<int> repeat_indices(const std::vector<unsigned>& counts) {
  std::vector<std::size_t> starts = {0};
  for (const unsigned count : counts) starts.push_back(starts.back() + count);
  const DeviceArray<std::size_t> device_starts(starts);
  DeviceArray<int> out(starts.back());
  DeviceArray<cudaError_t> failure(1);
  fill_runs<<<blocks_for(counts.size()), kBlockSize>>>(
      device_starts.data(), static_cast<int>(counts.size()), out.data(), failure.data());
  check_cuda(cudaGetLastError(), "launching fill_runs");
  check_cuda(failure.to_host()[0], "launching fill from the device");
  return out.to_host();
}
