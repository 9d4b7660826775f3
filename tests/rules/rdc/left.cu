#include "functions.cuh"

__device__ int left() { return 10 * next(); }
