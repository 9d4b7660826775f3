"""Looks architectures up in the table that the resolver wrote for the toolkit."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")

_UNKNOWN = """{origin} asks for the architecture {word}, which CUDA {version} does not have.
It has: {known}.
Name one of those, as in {remedy}, or choose another toolkit with cuda.toolkit(version = ...)."""

_NO_GPU = """{origin} asks for "native", which needs a GPU in this machine that CUDA {version} supports.
Name the architecture, as in {remedy}. `cudaext doctor` shows the driver and the GPUs."""

def _order(arch):
    number = arch.partition("_")[2]
    return (int(number.rstrip("af")), number, arch)

def sort_archs(archs):
    """Returns canonical architectures once each, oldest first."""
    return sorted({arch: None for arch in archs}, key = _order)

def virtual_arch(arch):
    """Returns the compute_X from which nvcc makes `arch`."""
    return "compute_" + arch.partition("_")[2]

def target_archs(ctx, cuda):
    """Reads a target's `archs`, or else the flag.

    Args:
      ctx: the context of a rule with COMPILE_ATTRS.
      cuda: the CUDA toolchain.

    Returns:
      A sorted list of sm_X (machine code) and compute_X (PTX).
    """
    text = ";".join(ctx.attr.archs) or ctx.attr._archs[BuildSettingInfo].value
    words = [word for word in text.replace(",", ";").replace(" ", ";").split(";") if word] or [""]
    archs = []
    for word in words:
        if not cuda.archs.get(word):
            known = sort_archs([name for name in cuda.archs if name.startswith("sm_") and cuda.archs[name] == [name]])
            fail((_NO_GPU if word == "native" else _UNKNOWN).format(
                origin = "The archs attribute of %s" % ctx.label if ctx.attr.archs else "--@rules_cudaext//cuda:archs",
                word = repr(word),
                version = cuda.version,
                known = ", ".join(known),
                remedy = ('archs = ["%s"]' if ctx.attr.archs else "--@rules_cudaext//cuda:archs=%s") % known[0],
            ))
        archs.extend(cuda.archs[word])
    return sort_archs(archs)
