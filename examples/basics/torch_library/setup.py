"""Builds the operator without Bazel: pip install --no-build-isolation ."""

from setuptools import setup
from torch.utils import cpp_extension

setup(
    name="soft_threshold",
    version="0.1.0",
    ext_modules=[
        cpp_extension.CUDAExtension(
            name="soft_threshold_ops",
            sources=["operator.cpp", "kernel.cu"],
            define_macros=[("Py_LIMITED_API", "0x030A0000")],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": cpp_extension.BuildExtension},
)
