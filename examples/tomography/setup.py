"""Builds the modules without Bazel: pip install --no-build-isolation .

It needs Cython, NumPy, nvcc on PATH, and the toolkit's libraries on LIBRARY_PATH.
"""

import subprocess
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SHARED = ["cuda/device.cu"]


class BuildWithNvcc(build_ext):
    """Gives the .cu files, which setuptools does not know, to nvcc."""

    def build_extension(self, ext: Extension) -> None:
        """Compiles the kernels into an archive, and links that into the module."""
        kernels = [source for source in ext.sources if source.endswith(".cu")]
        archive = Path(self.build_temp, f"{ext.name}.a")
        archive.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["nvcc", "--lib", "-Xcompiler=-fPIC", "-o", archive, *kernels], check=True)
        ext.sources = [source for source in ext.sources if source not in kernels]
        ext.extra_objects.append(str(archive))
        super().build_extension(ext)


setup(
    name="tomography",
    version="0.1.0",
    py_modules=["spheres", "tomography"],
    install_requires=["numpy"],
    ext_modules=[
        Extension(
            f"_{name}",
            sources=[f"_{name}.pyx", f"cuda/{name}.cu", *SHARED],
            include_dirs=["cuda", np.get_include()],
            libraries=["cudart_static"],
            language="c++",
        )
        for name in ["project", "backproject"]
    ],
    cmdclass={"build_ext": BuildWithNvcc},
)
