#include <cstdio>

#include "functions.cuh"

__device__ int result;

__global__ void both() {
  result = left();
  result += right();
}

int main() {
  both<<<1, 1>>>();
  int got = 0;
  const cudaError_t status = cudaMemcpyFromSymbol(&got, result, sizeof got);
  std::printf("%s: %d\n", cudaGetErrorString(status), got);
  return got != 210;
}
