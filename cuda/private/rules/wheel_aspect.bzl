"""Collects what a wheel holds and what it leaves to other packages."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:py_info.bzl", "PyInfo")
load("//cuda/private:providers.bzl", "PythonExtensionInfo")
load(":common.bzl", "providers_of", "shared_libraries")

WheelContentsInfo = provider(
    doc = "The parts of a wheel below a target. Each field is a depset.",
    fields = {
        "extensions": "A struct for each extension, with its file and the shared libraries of its link.",
        "files": "A struct for each Python source and data file, with the import folders of its target.",
        "headers": "The headers in which NVIDIA's libraries state their versions.",
        "imported": "The names of the distributions that Python code depends on.",
        "packages": "A struct for each distribution that C++ code is compiled against.",
    },
)

_VERSION_HEADERS = {name: None for name in [
    "cublas_api.h",
    "cudnn_version.h",
    "cufft.h",
    "curand.h",
    "cusolver_common.h",
    "cusparse.h",
    "nccl.h",
    "npp.h",
    "nvjpeg.h",
]}

# The tag by which rules_python, and `@cuda_python` too, marks the target of an installed package.
_PACKAGE_TAG = "pypi_name="

def _shared_libraries(linking_contexts):
    return tuple([f for context in linking_contexts for f in shared_libraries(context.linker_inputs.to_list())])

def _targets(attrs, *names):
    return [target for name in names if type(getattr(attrs, name, None)) == "list" for target in getattr(attrs, name) if type(target) == "Target"]

def _python_parts(target, ctx, deps):
    """Returns the files, extensions and imported names of a Python target and those below it."""
    attrs, rule_files = ctx.rule.attr, ctx.rule.files
    names = [tag.removeprefix(_PACKAGE_TAG) for tag in attrs.tags if tag.startswith(_PACKAGE_TAG)]
    if names:
        return depset(), depset(), depset(names)
    own = [f for f in getattr(rule_files, "srcs", []) if f.extension == "py"] + getattr(rule_files, "pyi_srcs", []) + getattr(rule_files, "data", [])
    extensions = []
    if PythonExtensionInfo in target:
        info = target[PythonExtensionInfo]
        own += target[DefaultInfo].files.to_list()
        extensions.append(struct(
            cudart = info.cudart,
            file = info.file,
            kind = info.kind,
            libraries = _shared_libraries([info.linking_context]),
            limited_api = info.limited_api,
            module = info.module_name,
            preload = tuple(info.preload),
            toolkit = info.toolkit_version,
        ))

        # What it is compiled against is needed later only if it is among `packages`.
        deps = [dep for dep in deps if CcInfo not in dep]
    folder = paths.join(target.label.workspace_name or ctx.workspace_name, target.label.package)
    roots = tuple([paths.normalize(paths.join(folder, root)) for root in getattr(attrs, "imports", [])])
    below = providers_of(WheelContentsInfo, deps)
    return (
        depset([struct(file = f, roots = roots) for f in own], transitive = [info.files for info in below]),
        depset(extensions, transitive = [info.extensions for info in below]),
        depset(transitive = [info.imported for info in below]),
    )

def _wheel_aspect_impl(target, ctx):
    attrs = ctx.rule.attr
    deps = _targets(attrs, "deps", "implementation_deps", "data")
    files, extensions, imported = _python_parts(target, ctx, deps) if PyInfo in target else (depset(), depset(), depset())

    headers, packages = [], []
    if CcInfo in target:
        context = target[CcInfo].compilation_context
        headers = [f for f in context.direct_headers + context.direct_textual_headers if f.basename in _VERSION_HEADERS]
        if ctx.rule.kind == "cuda_dependency" and attrs.package:
            infos = providers_of(CcInfo, [target] + attrs.module_deps)
            packages.append(struct(name = attrs.package, version = attrs.version, libraries = _shared_libraries([info.linking_context for info in infos])))

    # Python code that only imports torch is not compiled against it.
    compiles = CcInfo in target or PythonExtensionInfo in target
    below = providers_of(WheelContentsInfo, [dep for dep in deps if compiles or CcInfo not in dep])
    return [WheelContentsInfo(
        extensions = extensions,
        files = files,
        headers = depset(headers, transitive = [info.headers for info in below]),
        imported = imported,
        packages = depset(packages, transitive = [info.packages for info in below]),
    )]

wheel_aspect = aspect(
    implementation = _wheel_aspect_impl,
    attr_aspects = ["data", "deps", "implementation_deps"],
)
