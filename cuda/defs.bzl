"""The public rules of rules_cudaext. docs/rules.md describes them."""

load("//cuda/private/rules:cuda_py_test.bzl", _cuda_py_test = "cuda_py_test")
load("//cuda/private/rules:cuda_wheel.bzl", _cuda_wheel = "cuda_wheel")
load(
    "//cuda/private/rules:macros.bzl",
    _cuda_binary = "cuda_binary",
    _cuda_library = "cuda_library",
    _cuda_test = "cuda_test",
    _if_cuda = "if_cuda",
    _python_extension = "python_extension",
    _requires_cuda = "requires_cuda",
)

cuda_binary = _cuda_binary
cuda_library = _cuda_library
cuda_py_test = _cuda_py_test
cuda_test = _cuda_test
cuda_wheel = _cuda_wheel
if_cuda = _if_cuda
python_extension = _python_extension
requires_cuda = _requires_cuda
