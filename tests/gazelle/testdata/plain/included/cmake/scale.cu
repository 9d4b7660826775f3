#include "half.cu"
__global__ void scale(float* x) { *x = half_of(*x); }
