"""The macros around the compiling rules, and the helpers for a build with no CUDA."""

load(":cuda_binary.bzl", _cuda_binary = "cuda_binary")
load(":cuda_library.bzl", _cuda_library = "cuda_library")
load(":gpu_test.bzl", "gpu_test", "split_test_attrs")
load(":python_extension.bzl", _python_extension = "python_extension")

def if_cuda(enabled, disabled = []):
    """Chooses a value by `--//cuda:enable`.

    Args:
      enabled: the value for a build with CUDA.
      disabled: the value for a build without.

    Returns:
      A `select`.
    """
    return select({Label("//cuda:is_enabled"): enabled, "//conditions:default": disabled})

def requires_cuda():
    """Skips a target when `--//cuda:enable` is false.

    Returns:
      A value for `target_compatible_with`.
    """
    return if_cuda([], [Label("@platforms//:incompatible")])

def _has_source(kwargs, extension):
    srcs = kwargs.get("srcs", [])
    return type(srcs) == "list" and any([str(src).endswith(extension) for src in srcs])

def _skip_without_cuda(kwargs):
    if _has_source(kwargs, ".cu"):
        kwargs["target_compatible_with"] = (kwargs.get("target_compatible_with") or []) + requires_cuda()
    return kwargs

def cuda_library(name, **kwargs):
    """See the rule of the same name."""
    _cuda_library(name = name, **_skip_without_cuda(kwargs))

def cuda_binary(name, **kwargs):
    """See the rule of the same name."""
    _cuda_binary(name = name, **_skip_without_cuda(kwargs))

def python_extension(name, **kwargs):
    """See the rule of the same name.

    Args:
      name: the target's name.
      **kwargs: the rule's attributes.
    """

    # Named here, and not in the rule, so that a generator is fetched only for a target that uses it.
    if _has_source(kwargs, ".i"):
        kwargs.setdefault("generator", Label("@cuda_python//bin:swig"))
    elif _has_source(kwargs, ".pyx"):
        kwargs.setdefault("generator", Label("@cuda_python//bin:cython"))
    _python_extension(name = name, **_skip_without_cuda(kwargs))

def cuda_test(name, **kwargs):
    """A test program that runs on a GPU.

    The program, `<name>_bin`, is built everywhere. The test is skipped where `--//cuda:gpu` says so.

    Args:
      name: the test's name.
      **kwargs: the attributes of `cuda_binary`, those of every Bazel test, and `gpus` (1 by
        default; 0 for a test that needs none), `gpu_memory_mb` and `min_compute_capability`.
    """
    test_attrs, binary_attrs = split_test_attrs(kwargs)
    cuda_binary(name = name + "_bin", **binary_attrs)
    gpu_test(name = name, executable = name + "_bin", **test_attrs)
