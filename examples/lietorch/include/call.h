// One operation on a batch of rows, as the bindings hand it to a device.
#pragma once

#include <ATen/core/Tensor.h>

namespace lie {

enum class Group { SO3, SE3, Sim3 };
enum class Op { Exp, Log, Inverse, Product, Adjoint, Act };

// Tensors are contiguous, of one type and on one device. An operation with one argument leaves `y`
// and `grad_y` undefined.
struct Call {
  Op op;
  Group group;
  bool backward;
  at::Tensor x, y;
  at::Tensor result;          // Written going forward; going backward, its gradient, and read.
  at::Tensor grad_x, grad_y;  // Written going backward.
};

void run_cpu(const Call& call);
void run_gpu(const Call& call);

}  // namespace lie
