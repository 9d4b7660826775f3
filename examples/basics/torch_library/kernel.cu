// Nothing refers to this file: it only registers itself, and the link must keep it all the same.
#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

namespace {

template <typename T>
__global__ void shrink(const T* x, std::int64_t size, T threshold, T* out) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) out[i] = x[i] - fmin(fmax(x[i], -threshold), threshold);
}

at::Tensor soft_threshold_gpu(const at::Tensor& x, double threshold) {
  TORCH_CHECK(threshold >= 0, "threshold must be at least 0, not ", threshold);
  const c10::cuda::CUDAGuard guard(x.device());
  const at::Tensor input = x.contiguous();
  at::Tensor out = input.new_empty(input.sizes());
  const auto blocks = static_cast<unsigned>(input.numel() / 256 + 1);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "soft_threshold", [&] {
    shrink<scalar_t><<<blocks, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
        input.data_ptr<scalar_t>(), input.numel(), threshold, out.data_ptr<scalar_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out;
}

}  // namespace

TORCH_LIBRARY_IMPL(basics, CUDA, m) { m.impl("soft_threshold", &soft_threshold_gpu); }
