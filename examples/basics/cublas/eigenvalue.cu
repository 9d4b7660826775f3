#include "eigenvalue.h"

#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/inner_product.h>

#include <cmath>
#include <memory>
#include <stdexcept>

namespace {

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

}  // namespace

double largest_eigenvalue(const std::vector<double>& matrix, int n, int iterations) {
  if (n < 1 || matrix.size() != static_cast<std::size_t>(n) * n) {
    throw std::invalid_argument("the matrix must have n * n entries, and at least one");
  }
  cublasHandle_t handle = nullptr;
  check_cublas(cublasCreate(&handle));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(handle, cublasDestroy);

  const thrust::device_vector<double> a(matrix);
  thrust::device_vector<double> x(n, 1.0), y(n, 0.0);
  double norm = std::sqrt(n);
  for (int i = 0; i < iterations; ++i) {
    const double scale = 1 / norm, zero = 0;
    check_cublas(cublasDgemv(handle, CUBLAS_OP_N, n, n, &scale, a.data().get(), n, x.data().get(),
                             1, &zero, y.data().get(), 1));
    x.swap(y);
    norm = std::sqrt(thrust::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  }
  return norm;
}
