"""A dependency that brings compiler flags of its own, as torch does."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:py_info.bzl", "PyInfo")
load(":aspect.bzl", "cuda_aspect", "merge_cuda_info")
load(":common.bzl", "merge_py_info", "merge_runfiles", "providers_of")

def _cuda_dependency_impl(ctx):
    cc_infos = providers_of(CcInfo, ctx.attr.deps)
    if ctx.attr.string_abi >= 0:
        defines = depset(["_GLIBCXX_USE_CXX11_ABI=%d" % ctx.attr.string_abi])
        cc_infos.append(CcInfo(compilation_context = cc_common.create_compilation_context(defines = defines)))
    py_info = merge_py_info(providers_of(PyInfo, ctx.attr.deps))
    record = struct(
        copts = tuple(ctx.attr.cuda_copts),
        cudart = ctx.attr.cudart[CcInfo] if ctx.attr.cudart else None,
        cxx_standard = ctx.attr.cxx_standard,
        imports = py_info.imports,
        label = ctx.label,
        module_deps = tuple(providers_of(CcInfo, ctx.attr.module_deps)),
        module_name_macro = ctx.attr.module_name_macro,
        preload = tuple(ctx.attr.preload),
        string_abi = ctx.attr.string_abi,
        transitive_sources = py_info.transitive_sources,
    )
    return [
        DefaultInfo(runfiles = merge_runfiles(ctx, ctx.attr.deps)),
        cc_common.merge_cc_infos(direct_cc_infos = cc_infos),
        merge_cuda_info(ctx.attr.deps, dependency = record),
        py_info,
    ]

cuda_dependency = rule(
    implementation = _cuda_dependency_impl,
    doc = "Wraps C++ and Python targets with the settings that code compiled against them needs.",
    attrs = {
        "cuda_copts": attr.string_list(doc = "nvcc options for dependents. A target's own `copts` come after them."),
        "cudart": attr.label(providers = [CcInfo], doc = "The shared CUDA runtime that it loads, for dependents to use too."),
        "cxx_standard": attr.int(doc = "The oldest C++ standard that its headers accept, such as 17."),
        "deps": attr.label_list(providers = [[CcInfo], [PyInfo]], aspects = [cuda_aspect], doc = "Its headers, libraries and Python files."),
        "module_deps": attr.label_list(providers = [CcInfo], doc = "Libraries that only a Python extension links."),
        "module_name_macro": attr.string(doc = "A macro to define as the last part of an extension's import name."),
        "package": attr.string(doc = "Its Python distribution's name."),
        "preload": attr.string_list(doc = "Python modules that load its libraries."),
        "string_abi": attr.int(default = -1, values = [-1, 0, 1], doc = "Its `_GLIBCXX_USE_CXX11_ABI`, or -1 where that does not matter."),
        "version": attr.string(doc = "Its Python distribution's version."),
    },
    provides = [CcInfo, PyInfo],
)
