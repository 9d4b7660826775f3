__device__ int square(int x);
