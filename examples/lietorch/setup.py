"""Builds the extension without Bazel: pip install --no-build-isolation .

Eigen must be on the compiler's include path; CPATH can name its folder.
"""

from pathlib import Path

from setuptools import setup
from torch.utils import cpp_extension

ROOT = Path(__file__).resolve().parent

setup(
    name="lie",
    version="0.1.0",
    packages=["lie"],
    install_requires=["torch"],
    ext_modules=[
        cpp_extension.CUDAExtension(
            name="lie._C",
            sources=["src/bindings.cpp", "src/run_cpu.cpp", "src/run_gpu.cu"],
            include_dirs=[str(ROOT / "include")],
            extra_compile_args={"cxx": ["-O2"], "nvcc": ["-O2"]},
        )
    ],
    cmdclass={"build_ext": cpp_extension.BuildExtension},
)
