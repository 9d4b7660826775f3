"""The rule behind `python_extension`."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:py_info.bzl", "PyInfo")
load("//cuda/private:providers.bzl", "PythonExtensionInfo")
load("//cuda/private/actions:bindings.bzl", "cython", "swig")
load("//cuda/private/actions:compile.bzl", "compile_target")
load("//cuda/private/actions:exports.bzl", "module_link_options")
load("//cuda/private/actions:link.bzl", "link_target")
load(":aspect.bzl", "cuda_aspect", "merge_cuda_info")
load(":attrs.bzl", "COMPILE_ATTRS", "LINK_ATTRS")
load(":common.bzl", "TOOLCHAINS", "configure_cc", "instrumented_files", "merge_py_info", "providers_of", "target_runfiles")
load(":cuda_toolchain.bzl", "TOOLCHAIN_TYPE")

_PYTHON_TOOLCHAIN_TYPE = Label("@bazel_tools//tools/python:toolchain_type")

_OUTSIDE = """{label}: the module {module} below imports[0] = {root} would be at {path}, outside this package.
Put the target in the BUILD file of that folder or of one above it, or change imports."""

def _module_folder(ctx, module_name):
    """The folder of the module's file, relative to the package, and with a trailing slash."""
    package = ctx.label.package
    folder = paths.normalize(paths.join(package, ctx.attr.imports[0], *module_name.split(".")[:-1]))
    folder = "" if folder == "." else folder + "/"
    if folder.startswith("../") or package and not folder.startswith(package + "/"):
        fail(_OUTSIDE.format(label = ctx.label, module = module_name, root = repr(ctx.attr.imports[0]), path = "//" + folder))
    return folder.removeprefix(package + "/")

def _suffix(ctx, platform):
    if ctx.attr.kind == "library":
        return platform.library_suffix
    return platform.limited_api_suffix if ctx.attr.limited_api else ctx.attr._suffix[BuildSettingInfo].value

def _limited_api_defines(ctx):
    if not ctx.attr.limited_api:
        return []
    major, _, minor = ctx.attr.limited_api.partition(".")
    if major != "3" or not minor.isdigit():
        fail('%s: limited_api is %r: name a Python release, such as "3.10"' % (ctx.label, ctx.attr.limited_api))
    return ["Py_LIMITED_API=0x%x" % (3 << 24 | int(minor) << 16)]

def _python_extension_impl(ctx):
    if not ctx.attr.imports:
        fail("%s: imports is empty, but its first folder says where the module goes: name one, or leave imports out" % ctx.label)
    module_name = ctx.attr.module_name or ctx.label.name
    package, dot, name = module_name.rpartition(".")
    folder = _module_folder(ctx, module_name)
    dependencies = merge_cuda_info(ctx.attr.deps).linked.to_list()
    repository = ctx.label.workspace_name or ctx.workspace_name
    imports = [paths.normalize(paths.join(repository, ctx.label.package, root)) for root in ctx.attr.imports]
    py_deps = providers_of(PyInfo, ctx.attr.deps) + dependencies

    srcs, wrappers, quote_includes = list(ctx.files.srcs), [], []
    interfaces = [f for f in srcs if f.extension == "i"] or [f for f in srcs if f.extension == "pyx"]
    if interfaces:
        interface = interfaces[0]
        if not ctx.attr.generator:
            fail("%s: srcs has %s inside a select: set generator to @cuda_python//bin:swig or :cython" % (ctx.label, interface.basename))
        quote_includes = [interface.dirname or "."]
        if interface.extension == "i":
            wrappers = [ctx.actions.declare_file(folder + name + ".py")]
            srcs.append(swig(ctx, interface, wrappers[0]))
            name = "_" + name
        else:
            srcs.append(cython(ctx, interface, module_name, merge_py_info(py_deps, imports = imports).imports.to_list()))

    cc = configure_cc(ctx)
    defines = ["%s=%s" % (d.module_name_macro, name) for d in dependencies if d.module_name_macro] + _limited_api_defines(ctx)
    compiled = compile_target(ctx, cc, srcs, ctx.attr.deps + [ctx.attr._python_headers], defines, quote_includes)

    # Code that keeps to the limited API must not need a library that was built for one Python.
    cc_infos = providers_of(CcInfo, ctx.attr.deps)
    if ctx.attr.kind == "module" and not ctx.attr.limited_api:
        cc_infos += [info for dependency in dependencies for info in dependency.module_deps]
    is_module = ctx.attr.kind == "module"
    exported = ctx.attr.exported_symbols + (["PyInit_" + name] if is_module else [])
    options = module_link_options(ctx, cc.platform, exported, ctx.files._python_libraries)
    python = ctx.toolchains[_PYTHON_TOOLCHAIN_TYPE]
    linked = link_target(
        ctx,
        cc,
        compiled,
        cc_infos,
        folder + name + ".unnamed",
        "dynamic_library",
        flags = options.flags,
        inputs = options.inputs,
        whole = True,
        exported = exported,
        module_name = package + dot + name if is_module else "",
        python = python.py3_runtime if python else None,
    )

    # The toolchain names the linked file lib*.so. The run paths in it hold for its whole folder.
    module = ctx.actions.declare_file(folder + name + _suffix(ctx, cc.platform))
    ctx.actions.symlink(output = module, target_file = linked.file)

    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    return [
        DefaultInfo(
            files = depset([module] + wrappers),
            runfiles = target_runfiles(ctx, ctx.attr.deps, [module] + wrappers + linked.shared_libraries),
        ),
        OutputGroupInfo(**linked.output_groups),
        PythonExtensionInfo(
            cudart = linked.cudart,
            file = module,
            kind = ctx.attr.kind,
            limited_api = ctx.attr.limited_api,
            linking_context = linked.linking_context,
            module_name = package + dot + name,
            preload = depset([module for d in dependencies for module in d.preload]).to_list(),
            toolkit_version = cuda.version if cuda else "",
        ),
        instrumented_files(ctx, compiled),
        merge_py_info(py_deps, wrappers, imports),
    ]

python_extension = rule(
    implementation = _python_extension_impl,
    doc = """A Python extension module, for `py_*` targets to depend on.

It builds pybind11, nanobind, `TORCH_LIBRARY` and C API sources as they are, and generates the
module from the first SWIG (`.i`) or Cython (`.pyx`) file in `srcs`. It links every object of the
`cuda_library` targets below it, so that code which only registers itself is kept.""",
    attrs = COMPILE_ATTRS | LINK_ATTRS | {
        "cython_opts": attr.string_list(doc = "Options for Cython, which always writes C++."),
        "deps": attr.label_list(providers = [[CcInfo], [PyInfo]], aspects = [cuda_aspect], doc = "CUDA, C++ and Python libraries. `Python.h` is implicit."),
        "exported_symbols": attr.string_list(doc = "Patterns of symbols to export beside the init function. With none, a `library` exports its C functions."),
        "generator": attr.label(executable = True, cfg = "exec", doc = "The SWIG or Cython program. By default, that of the Python environment."),
        "imports": attr.string_list(default = ["."], doc = "Import folders, as in `py_library`. The module's file goes below the first."),
        "kind": attr.string(default = "module", values = ["module", "library"], doc = "`library` is a shared object with no init function, for ctypes or `torch.ops.load_library`."),
        "limited_api": attr.string(doc = "Keep to the limited API of this Python release, such as `3.10`, so that one file serves it and all later ones."),
        "module_name": attr.string(doc = "The dotted import name; by default, the target's name. With SWIG it names the wrapper, and the module gets a leading underscore."),
        "swig_opts": attr.string_list(doc = "Options for SWIG."),
        "_python_headers": attr.label(default = Label("@cuda_python//:headers"), providers = [CcInfo]),
        "_python_libraries": attr.label(default = Label("//cuda/private/python:import_libraries")),
        "_suffix": attr.label(default = Label("//cuda/private/python:extension_suffix")),
    },
    fragments = ["cpp"],
    provides = [PyInfo, PythonExtensionInfo],
    toolchains = TOOLCHAINS + [config_common.toolchain_type(_PYTHON_TOOLCHAIN_TYPE, mandatory = False)],
)
