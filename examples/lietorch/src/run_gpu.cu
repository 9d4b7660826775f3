#include <ATen/Dispatch.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

// Eigen 3.4 marks defaulted functions as __device__, which nvcc warns about for each of them.
#pragma nv_diag_suppress 20012

#include "call.h"
#include "rows.h"

namespace lie {
namespace {

constexpr int kThreads = 128;

template <typename T, bool kBackward>
__global__ void row_kernel(Batch<T> batch, std::int64_t rows) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  if constexpr (kBackward) {
    batch.backward(i);
  } else {
    batch.forward(i);
  }
}

}  // namespace

void run_gpu(const Call& call) {
  const std::int64_t rows = call.x.size(0);
  if (rows == 0) return;
  const c10::cuda::CUDAGuard guard(call.x.device());
  const auto blocks = static_cast<unsigned>((rows + kThreads - 1) / kThreads);
  AT_DISPATCH_FLOATING_TYPES(call.x.scalar_type(), "lie", [&] {
    const auto kernel = call.backward ? row_kernel<scalar_t, true> : row_kernel<scalar_t, false>;
    kernel<<<blocks, kThreads, 0, c10::cuda::getCurrentCUDAStream()>>>(Batch<scalar_t>(call), rows);
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

}  // namespace lie
