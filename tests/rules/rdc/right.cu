#include "functions.cuh"

__device__ int right() { return 100 * next(); }
