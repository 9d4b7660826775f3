#include <cuda_runtime.h>

int main() { return cudaGetErrorName(cudaSuccess) == nullptr; }
