#include "functions.cuh"

// There must be one counter, however many paths lead here.
__device__ int counter;

__device__ int next() { return ++counter; }
