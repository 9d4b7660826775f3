#include "histogram.h"

#include "../support/device_array.h"

namespace {

constexpr unsigned kBins = 256;
constexpr unsigned kBytesPerThread = 16;

// Each block counts in shared memory, where atomics are cheap, and then adds to the totals once.
__global__ void count_bytes(const std::uint8_t* bytes, std::size_t size,
                            unsigned long long* totals) {
  __shared__ unsigned counts[kBins];
  for (unsigned bin = threadIdx.x; bin < kBins; bin += blockDim.x) counts[bin] = 0;
  __syncthreads();

  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += stride) {
    atomicAdd(&counts[bytes[i]], 1u);
  }
  __syncthreads();

  for (unsigned bin = threadIdx.x; bin < kBins; bin += blockDim.x) {
    atomicAdd(&totals[bin], counts[bin]);
  }
}

}  // namespace

std::vector<unsigned long long> histogram(const std::vector<std::uint8_t>& bytes) {
  const DeviceArray<std::uint8_t> input(bytes);
  DeviceArray<unsigned long long> totals(kBins);
  count_bytes<<<blocks_for(input.size() / kBytesPerThread), kBlockSize>>>(
      input.data(), input.size(), totals.data());
  check_cuda(cudaGetLastError(), "launching count_bytes");
  return totals.to_host();
}
