"""Attributes that the compiling rules share."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//cuda/private/actions:builder.bzl", "BUILDER_ATTRS")
load("//cuda/private/actions:portability.bzl", "PORTABILITY_ATTRS")
load(":aspect.bzl", "cuda_aspect")
load(":cudart.bzl", "CUDART_FLAG_ATTRS")

COMPILE_ATTRS = BUILDER_ATTRS | CUDART_FLAG_ATTRS | PORTABILITY_ATTRS | {
    "additional_inputs": attr.label_list(
        allow_files = True,
        doc = "Files that the compiler or the linker reads. Options may name them with `$(location)`.",
    ),
    "archs": attr.string_list(
        doc = "GPU architectures, such as `sm_90` or `8.0+PTX`. They replace those of `--//cuda:archs`.",
    ),
    "copts": attr.string_list(
        doc = "Options for nvcc. A `-std` here or in `host_copts` is a floor that a dependency may raise.",
    ),
    "data": attr.label_list(
        allow_files = True,
        doc = "Files that are needed at run time.",
    ),
    "defines": attr.string_list(
        doc = "Macros for this target and for all that depend on it.",
    ),
    "deps": attr.label_list(
        providers = [CcInfo],
        aspects = [cuda_aspect],
        doc = "CUDA and C++ libraries.",
    ),
    "host_copts": attr.string_list(
        doc = "Options for the host compiler, for `.cu` files and the others alike.",
    ),
    "includes": attr.string_list(
        doc = "Include folders, relative to the package, for this target and for all that depend on it.",
    ),
    "linkopts": attr.string_list(
        doc = "Options for the linker.",
    ),
    "local_defines": attr.string_list(
        doc = "Macros for this target alone.",
    ),
    "lto": attr.bool(
        doc = "Optimise device code across files at the device link. Implies `rdc`, which is all that is left of it under `-c dbg`.",
    ),
    "rdc": attr.bool(
        doc = "Make relocatable device code, for device functions in other files and kernels that launch kernels.",
    ),
    "srcs": attr.label_list(
        allow_files = True,
        doc = "CUDA (`.cu`), C++ and C sources. Any other file is a private header.",
    ),
    "_archs": attr.label(default = Label("//cuda:archs")),
    "_copts": attr.label(default = Label("//cuda:copts")),
    "_host_copts": attr.label(default = Label("//cuda:host_copts")),
    "_prune": attr.label(default = Label("//cuda:prune")),
    "_resolution": attr.label(default = Label("//cuda/private:resolution")),
}

LINK_ATTRS = {
    "cudart": attr.string(
        values = ["", "auto", "static", "shared"],
        doc = "How to link the CUDA runtime. Left empty, `--//cuda:cudart` decides.",
    ),
}
