import glob
import os
import sys
from pathlib import Path

import torch
from setuptools import find_packages, setup
from torch.utils.cpp_extension import CUDA_HOME, CUDAExtension

HERE = Path(__file__).resolve().parent
flags = {"cxx": ["-O3", "-std=c++14"], "nvcc": ["--use_fast_math", "-gencode", "arch=compute_35,code=sm_35"]}
if sys.platform == "win32":
    flags["cxx"].append("/DWINDOWS")
elif torch.__version__ >= "2.1":
    flags["nvcc"] += ["-U__CUDA_NO_HALF_OPERATORS__", "--threads", "4"]


def extension(name: str, *, width: int = 32) -> CUDAExtension:
    kernels = glob.glob(os.path.join("csrc", f"{name}_*.cu"))
    return CUDAExtension(
        "pkg._%s" % name,
        [f"csrc/{name}.cpp", *kernels, str(HERE / "csrc" / "shared.cu")],
        include_dirs=[HERE / "third_party/mini", CUDA_HOME + "/include"],
        define_macros=[("WIDTH", width)],
        extra_compile_args=flags,
    )


modules = []
if torch.cuda.is_available() and os.getenv("WITH_CUDA", "0") == "1":
    modules = [extension(name) for name in ("add", "mul")]
setup(name="pkg", packages=find_packages("python"), package_dir={"": "python"}, ext_modules=modules)
