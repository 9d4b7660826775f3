"""Chooses the CUDA runtime."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":cuda_toolchain.bzl", "CUDA_TOOLCHAIN", "TOOLCHAIN_TYPE")

CUDART_FLAG_ATTRS = {"_cudart": attr.label(default = Label("//cuda:cudart"))}

def choose_cudart(ctx, dependencies, request = ""):
    """Picks one runtime.

    Args:
      ctx: the context of a rule with CUDART_FLAG_ATTRS and a CUDA toolchain.
      dependencies: the `cuda_dependency` records of the target.
      request: the target's own choice, or "" for the flag's.

    Returns:
      A struct with `kind` (static, shared or dependency) and `cc_info`.
    """
    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    request = request or ctx.attr._cudart[BuildSettingInfo].value
    brought = [dependency.cudart for dependency in dependencies if dependency.cudart]
    if brought and request != "static":
        return struct(kind = "dependency", cc_info = brought[0])
    if request == "shared":
        return struct(kind = "shared", cc_info = cuda.cudart_shared)
    return struct(kind = "static", cc_info = cuda.cudart_static)

def _cudart_impl(ctx):
    return [choose_cudart(ctx, []).cc_info if ctx.toolchains[TOOLCHAIN_TYPE] else CcInfo()]

cudart = rule(
    implementation = _cudart_impl,
    doc = "The runtime that `--//cuda:cudart` asks for.",
    attrs = CUDART_FLAG_ATTRS,
    toolchains = [CUDA_TOOLCHAIN],
)
