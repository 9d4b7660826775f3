"""Builds the extension without Bazel: pip install --no-build-isolation ."""

from setuptools import setup
from torch.utils import cpp_extension

setup(
    name="raymarching",
    version="0.1.0",
    py_modules=["raymarching"],
    install_requires=["torch"],
    ext_modules=[
        cpp_extension.CUDAExtension(
            name="_raymarching",
            sources=["src/raymarching.cu", "src/bindings.cpp"],
            extra_compile_args={"cxx": ["-O3"], "nvcc": ["-O3"]},
        )
    ],
    cmdclass={"build_ext": cpp_extension.BuildExtension},
)
