// Declares torch.ops.basics.soft_threshold and implements it for the CPU. With no pybind11 in it,
// the module needs only Python's limited API.
#include <ATen/core/Tensor.h>
#include <Python.h>
#include <torch/library.h>

namespace {

at::Tensor soft_threshold_cpu(const at::Tensor& x, double threshold) {
  TORCH_CHECK(threshold >= 0, "threshold must be at least 0, not ", threshold);
  return x.sub(x.clamp(-threshold, threshold));
}

}  // namespace

TORCH_LIBRARY(basics, m) { m.def("soft_threshold(Tensor x, float threshold) -> Tensor"); }

TORCH_LIBRARY_IMPL(basics, CPU, m) { m.impl("soft_threshold", &soft_threshold_cpu); }

// The module is empty: importing it loads this library, which runs the registrations.
PyMODINIT_FUNC PyInit_soft_threshold_ops() {
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "soft_threshold_ops", nullptr, -1};
  return PyModule_Create(&module);
}
