#include "rdc/square/square.cuh"
__global__ void kernel(int* x) { *x = square(*x); }
int main() {}
