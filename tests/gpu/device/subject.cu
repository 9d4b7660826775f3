// A small GPU test that has the fault named by its argument.
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int kThreads = 256;
constexpr int kRounds = 1 << 18;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(2);
  }
}

__host__ __device__ unsigned scramble(unsigned x) {
  for (int i = 0; i < kRounds; ++i) x = (x ^ (x >> 13)) * 2654435761u + 1;
  return x;
}

}  // namespace

__global__ void fill(unsigned* out, int shift) {
  unsigned value = scramble(threadIdx.x);
  out[threadIdx.x + shift] = value;  // cuda-gdb stops here
}

// Each thread reads what the thread at a distance wrote, with no barrier between.
__global__ void race(unsigned* out, int distance) {
  __shared__ volatile unsigned slots[kThreads];
  slots[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = slots[threadIdx.x ^ distance];
}

__global__ void increment(unsigned* out) { ++out[threadIdx.x]; }

int main(int argc, char** argv) {
  const std::string fault = argc > 1 ? argv[1] : "none";
  unsigned* device;
  check(cudaMalloc(&device, kThreads * sizeof(unsigned)));

  if (fault == "uninitialized") increment<<<1, kThreads>>>(device);
  if (fault == "race") race<<<1, kThreads>>>(device, 32);
  if (fault == "warp_race") race<<<1, kThreads>>>(device, 1);
  if (fault == "out_of_bounds") fill<<<1, kThreads>>>(device, 1);
  fill<<<1, kThreads>>>(device, 0);
  check(cudaGetLastError());
  if (fault == "killed") {
    kill(getppid(), SIGKILL);
    pause();
  }

  std::vector<unsigned> got(kThreads);
  check(cudaMemcpy(got.data(), device, kThreads * sizeof(unsigned), cudaMemcpyDeviceToHost));
  check(cudaFree(device));
  if (fault == "wrong") ++got.back();
  for (int i = 0; i < kThreads; ++i) {
    if (got[i] != scramble(i)) {
      std::fprintf(stderr, "element %d is wrong\n", i);
      return 1;
    }
  }
}
