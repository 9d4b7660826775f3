#include "polynomial.cuh"

__device__ double polynomial(const double* coefficients, int count, double x) {
  double sum = 0;
  for (int i = count - 1; i >= 0; --i) sum = sum * x + coefficients[i];
  return sum;
}
