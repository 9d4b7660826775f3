__global__ void twice(float* values) { *values *= 2; }
