from setuptools import Extension, setup

setup(
    name="scanner",
    packages=["scanner"],
    ext_modules=[
        Extension("_trace", ["trace.pyx"]),
        Extension("_filter", ["filter.pyx"]),
        Extension("_plain", ["plain.cpp"]),
    ],
)
