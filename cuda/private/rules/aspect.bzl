"""Carries `CudaInfo` through C++ rules, which know nothing of it."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//cuda/private:providers.bzl", "CudaInfo")

_ABI_MACRO = "_GLIBCXX_USE_CXX11_ABI="

def string_abi(ctx, compilation_context, flags):
    """Tells which of libstdc++'s two string types a library is compiled with.

    Args:
      ctx: a rule or aspect context with the `cpp` fragment.
      compilation_context: the library's context.
      flags: its own options and local defines.

    Returns:
      0 or 1.
    """
    cpp = ctx.fragments.cpp
    abi = 1
    for flag in compilation_context.defines.to_list() + cpp.copts + cpp.cxxopts + flags:
        if _ABI_MACRO in flag:
            abi = 0 if flag.endswith("=0") else 1
    return abi

def merge_cuda_info(deps, implementation_deps = [], dependency = None, library = None, sources = []):
    """Makes a target's `CudaInfo`.

    Args:
      deps: its dependencies.
      implementation_deps: those whose flags do not reach its dependents.
      dependency: its own record, if it is a `cuda_dependency`.
      library: its own record, if it compiles code.
      sources: its own sources and headers.

    Returns:
      A `CudaInfo`.
    """
    public = [dep[CudaInfo] for dep in deps if CudaInfo in dep]
    every = public + [dep[CudaInfo] for dep in implementation_deps if CudaInfo in dep]
    own = [dependency] if dependency else []
    return CudaInfo(
        interface = depset(own, transitive = [info.interface for info in public]),
        linked = depset(own, transitive = [info.linked for info in every]),
        libraries = depset([library] if library else [], transitive = [info.libraries for info in every]),
        sources = depset([f for f in sources if f.is_source], transitive = [info.sources for info in every]),
    )

def _targets(attrs, name):
    value = getattr(attrs, name, [])
    return value if type(value) == "list" else []

def _cuda_aspect_impl(target, ctx):
    if CudaInfo in target or CcInfo not in target:
        return []
    attrs = ctx.rule.attr
    library = None
    if any([f.extension in ("cc", "cpp", "cxx") for f in getattr(ctx.rule.files, "srcs", [])]):
        flags = getattr(attrs, "local_defines", []) + getattr(attrs, "copts", [])
        library = struct(label = target.label, string_abi = string_abi(ctx, target[CcInfo].compilation_context, flags))

    # Other repositories' files are not the user's to mend, and torch alone has thousands.
    sources = [] if target.label.workspace_name else getattr(ctx.rule.files, "srcs", []) + getattr(ctx.rule.files, "hdrs", [])
    return [merge_cuda_info(_targets(attrs, "deps"), _targets(attrs, "implementation_deps"), library = library, sources = sources)]

cuda_aspect = aspect(
    implementation = _cuda_aspect_impl,
    attr_aspects = ["deps", "implementation_deps"],
    fragments = ["cpp"],
)
