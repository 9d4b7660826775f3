#include "all_reduce.h"

#include <nccl.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "examples/basics/support/device_array.h"

namespace {

void check_nccl(ncclResult_t status, const char* doing) {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL error while ") + doing + ": " +
                           ncclGetErrorString(status));
}

using Communicator = std::unique_ptr<ncclComm, ncclResult_t (*)(ncclComm_t)>;

// Returns a communicator for each of the first `count` GPUs.
std::vector<Communicator> connect(int count) {
  std::vector<ncclComm_t> handles(count);
  check_nccl(ncclCommInitAll(handles.data(), count, nullptr), "connecting the GPUs");
  std::vector<Communicator> communicators;
  for (const ncclComm_t handle : handles) communicators.emplace_back(handle, ncclCommDestroy);
  return communicators;
}

__global__ void divide(float* values, std::size_t size, float divisor) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) values[i] /= divisor;
}

}  // namespace

int gpu_count() {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "counting GPUs");
  return count;
}

std::vector<std::vector<float>> all_reduce_mean(const std::vector<std::vector<float>>& shards) {
  if (shards.empty()) throw std::invalid_argument("there must be at least one shard");
  const int ranks = static_cast<int>(shards.size());
  const std::size_t size = shards[0].size();
  for (const auto& shard : shards) {
    if (shard.size() != size) throw std::invalid_argument("all shards must have one size");
  }
  if (ranks > gpu_count()) throw std::invalid_argument("there are more shards than GPUs");

  const std::vector<Communicator> communicators = connect(ranks);
  std::vector<DeviceArray<float>> inputs, sums;
  for (int rank = 0; rank < ranks; ++rank) {
    check_cuda(cudaSetDevice(rank), "choosing a GPU");
    inputs.emplace_back(shards[rank]);
    sums.emplace_back(size);
  }

  // One thread drives all ranks, so the calls are grouped: alone, each would wait for the others.
  check_nccl(ncclGroupStart(), "starting a group");
  for (int rank = 0; rank < ranks; ++rank) {
    check_cuda(cudaSetDevice(rank), "choosing a GPU");
    check_nccl(ncclAllReduce(inputs[rank].data(), sums[rank].data(), size, ncclFloat, ncclSum,
                             communicators[rank].get(), cudaStreamLegacy),
               "queueing the all-reduce");
  }
  check_nccl(ncclGroupEnd(), "launching the all-reduce");

  std::vector<std::vector<float>> means;
  for (int rank = 0; rank < ranks; ++rank) {
    check_cuda(cudaSetDevice(rank), "choosing a GPU");
    divide<<<blocks_for(size), kBlockSize>>>(sums[rank].data(), size, static_cast<float>(ranks));
    check_cuda(cudaGetLastError(), "launching divide");
    means.push_back(sums[rank].to_host());
  }
  return means;
}
