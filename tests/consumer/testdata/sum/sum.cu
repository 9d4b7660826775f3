#include "sum.h"

__global__ void kernel(int* values, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i]++;
}

int blocks_for(int threads) { return (threads + 255) / 256; }

void add_one(int* on_device, int count) { kernel<<<blocks_for(count), 256>>>(on_device, count); }
