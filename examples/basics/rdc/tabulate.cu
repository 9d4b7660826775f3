#include "tabulate.h"

#include "../support/device_array.h"
#include "polynomial.cuh"

namespace {

__global__ void evaluate(const double* coefficients, int terms, int count, double* values) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < count) values[x] = polynomial(coefficients, terms, x);
}

}  // namespace

std::vector<double> tabulate(const std::vector<double>& coefficients, int count) {
  const DeviceArray<double> terms(coefficients);
  DeviceArray<double> values(count);
  evaluate<<<blocks_for(count), kBlockSize>>>(terms.data(), static_cast<int>(terms.size()), count,
                                              values.data());
  check_cuda(cudaGetLastError(), "launching evaluate");
  return values.to_host();
}
