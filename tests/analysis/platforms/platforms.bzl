"""Declares a platform with a toolkit like the one that the repository rules would write for it."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//cuda/private/rules:cuda_toolchain.bzl", "cuda_toolchain")  # buildifier: disable=bzl-visibility

def cuda_platform(name, constraints, nvcc, archive, split):
    """Declares the platform and its toolchains. The caller declares NAME_cc and NAME_cudart_shared.

    Args:
      name: the platform's name.
      constraints: its operating system and processor.
      nvcc: the path of nvcc.
      archive: the path of a static library, with `%s` for its name.
      split: as for `cuda_toolchain`.
    """
    native.platform(name = name, constraint_values = constraints)
    for library in ("cudadevrt", "cudart_static"):
        cc_library(name = "%s_%s" % (name, library), srcs = [archive % library], tags = ["manual"])
    native.filegroup(name = name + "_headers", srcs = ["include/crt/host_runtime.h"], tags = ["manual"])
    native.filegroup(name = name + "_programs", srcs = [nvcc], tags = ["manual"])
    cuda_toolchain(
        name = name + "_cuda",
        archs = {spelling: ["sm_87"] for spelling in ("", "sm_87")},
        compiler_files = name + "_programs",
        cudadevrt = name + "_cudadevrt",
        cudart_shared = name + "_cudart_shared",
        cudart_static = name + "_cudart_static",
        facts = "facts.txtpb",
        headers = name + "_headers",
        nvcc = nvcc,
        split = split,
        tags = ["manual"],
        version = "13.0.88",
    )
    for kind, toolchain_type in {"cc": "@bazel_tools//tools/cpp:toolchain_type", "cuda": "//cuda:toolchain_type"}.items():
        native.toolchain(name = "%s_%s_toolchain" % (name, kind), target_compatible_with = constraints, toolchain = "%s_%s" % (name, kind), toolchain_type = toolchain_type)

def platform_settings(name):
    """Returns the `config_settings` with which an analysis test builds for a `cuda_platform`."""
    label = str(Label(":" + name))
    return {
        # Bazel 9 analyses a test only if some execution platform could run it.
        "//command_line_option:extra_execution_platforms": [str(Label("@platforms//host")), label],
        "//command_line_option:extra_toolchains": [label + "_cc_toolchain", label + "_cuda_toolchain"],
        "//command_line_option:platforms": [label],
        str(Label("//cuda:archs")): "",
    }
