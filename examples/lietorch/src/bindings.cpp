#include <torch/extension.h>

#include <vector>

#include "call.h"

namespace lie {
namespace {

// The widths of an operation's rows. That of y is 0 where there is no second argument.
struct Widths {
  std::int64_t x, y, result;
};

Widths widths(Op op, Group group) {
  const std::int64_t tangent = group == Group::SO3 ? 3 : group == Group::SE3 ? 6 : 7;
  const std::int64_t element = tangent + 1, point = 3;
  switch (op) {
    case Op::Exp:
      return {tangent, 0, element};
    case Op::Log:
      return {element, 0, tangent};
    case Op::Inverse:
      return {element, 0, element};
    case Op::Product:
      return {element, element, element};
    case Op::Adjoint:
      return {element, tangent, tangent};
    case Op::Act:
      return {element, point, point};
  }
  TORCH_CHECK(false, "unknown operation");
}

at::Tensor checked(const char* name, const at::Tensor& tensor, std::int64_t width,
                   const at::Tensor& first) {
  TORCH_CHECK(tensor.dim() == 2 && tensor.size(0) == first.size(0) && tensor.size(1) == width, name,
              " must have shape [", first.size(0), ", ", width, "], not ", tensor.sizes());
  TORCH_CHECK(tensor.scalar_type() == first.scalar_type() && tensor.device() == first.device(),
              name, " must be ", first.scalar_type(), " on ", first.device(), ", not ",
              tensor.scalar_type(), " on ", tensor.device());
  return tensor.contiguous();
}

Call prepare(Op op, Group group, const std::vector<at::Tensor>& inputs) {
  const Widths width = widths(op, group);
  const std::size_t count = width.y == 0 ? 1 : 2;
  TORCH_CHECK(inputs.size() == count, "expected ", count, " tensors, not ", inputs.size());
  Call call{};
  call.op = op;
  call.group = group;
  call.x = checked("the first argument", inputs[0], width.x, inputs[0]);
  if (count == 2) call.y = checked("the second argument", inputs[1], width.y, inputs[0]);
  return call;
}

void run(const Call& call) {
  TORCH_CHECK(call.x.is_cuda() || call.x.is_cpu(), "cannot run on ", call.x.device());
  call.x.is_cuda() ? run_gpu(call) : run_cpu(call);
}

at::Tensor forward(Op op, Group group, const std::vector<at::Tensor>& inputs) {
  Call call = prepare(op, group, inputs);
  call.result = call.x.new_empty({call.x.size(0), widths(op, group).result});
  run(call);
  return call.result;
}

std::vector<at::Tensor> backward(Op op, Group group, const std::vector<at::Tensor>& inputs,
                                 const at::Tensor& grad) {
  Call call = prepare(op, group, inputs);
  call.backward = true;
  call.result = checked("the gradient", grad, widths(op, group).result, call.x);
  call.grad_x = torch::zeros_like(call.x);
  if (call.y.defined()) call.grad_y = torch::zeros_like(call.y);
  run(call);
  if (call.y.defined()) return {call.grad_x, call.grad_y};
  return {call.grad_x};
}

}  // namespace
}  // namespace lie

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  py::enum_<lie::Group>(m, "Group")
      .value("SO3", lie::Group::SO3)
      .value("SE3", lie::Group::SE3)
      .value("SIM3", lie::Group::Sim3);
  py::enum_<lie::Op>(m, "Op")
      .value("EXP", lie::Op::Exp)
      .value("LOG", lie::Op::Log)
      .value("INVERSE", lie::Op::Inverse)
      .value("PRODUCT", lie::Op::Product)
      .value("ADJOINT", lie::Op::Adjoint)
      .value("ACT", lie::Op::Act);
  m.def("forward", &lie::forward, "Applies an operation to each row");
  m.def("backward", &lie::backward, "The gradients of forward, one for each input");
}
