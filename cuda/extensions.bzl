"""The `cuda` module extension, which declares the toolkit, the compiler and the Python environment.

```starlark
cuda = use_extension("@rules_cudaext//cuda:extensions.bzl", "cuda")
cuda.python()
use_repo(cuda, "cuda", "cuda_python")

register_toolchains("@cuda//:all")
```
"""

load("@bazel_skylib//lib:structs.bzl", "structs")
load("//cuda/private/repos:repository.bzl", "cudaext_repository", "encode_request", "plan")

_toolkit = tag_class(
    doc = "A CUDA toolkit. With several, `--@rules_cudaext//cuda:version` picks one, and the first is the default. With none, it follows torch, or else is one that is installed.",
    attrs = {
        "installed": attr.bool(doc = "Whether to search this machine for a toolkit that fits, and download nothing."),
        "lock": attr.label(allow_single_file = True, doc = "A file from `cudaext lock --cuda`."),
        "path": attr.string(doc = "The folder of an installed toolkit, or of a conda or Python environment that has one."),
        "urls": attr.string_list(doc = "Mirrors of the folder of NVIDIA's redistributable archives, for a lock that names those."),
        "version": attr.string(doc = "A release, such as `13.0`. Alone, it takes the lock that ships with the rules."),
    },
)

_python = tag_class(
    doc = "The Python environment behind `@cuda_python`. With no attributes, it is the shipped lock, which has torch, on `python3` from PATH.",
    attrs = {
        "interpreter": attr.string(doc = "An existing Python. Without `requirements`, the packages are those that it has."),
        "interpreter_target": attr.label(allow_single_file = True, doc = "The interpreter of the workspace's own Python toolchain, such as `@python_3_12_host//:python`."),
        "lock": attr.label(allow_single_file = True, doc = "A file from `cudaext lock --python`, for an interpreter to download."),
        "pip_hub": attr.label(allow_single_file = True, doc = "The `requirements.bzl` of a `pip.parse` hub, such as `@pypi//:requirements.bzl`. The packages are then the hub's."),
        "requirements": attr.label(allow_single_file = True, doc = "A pip requirements file in which every package is pinned and hashed. With `pip_hub`, the file that `pip.parse` reads."),
        "version": attr.string(doc = "The version of an interpreter to download, such as `3.12`."),
    },
)

_compiler = tag_class(
    doc = "Downloads gcc and a glibc 2.28 sysroot, as Bazel's C++ toolchain. With no attributes, the version suits the toolkit.",
    attrs = {
        "lock": attr.label(allow_single_file = True, doc = "A file from `cudaext lock --gcc`."),
        "version": attr.string(doc = "The major version of gcc."),
    },
)

_headers = tag_class(
    doc = "A header-only library from conda-forge, as the `cc_library` `@<name>`.",
    attrs = {
        "include": attr.string(default = "include", doc = "The folder of the package that goes on the include path."),
        "lock": attr.label(mandatory = True, allow_single_file = True, doc = "A file from `cudaext lock --headers`."),
        "name": attr.string(mandatory = True, doc = "The repository's name."),
    },
)

def _tags(ctx, kind):
    """The tags of the first module that has any of this kind. The root module comes first."""
    for module in ctx.modules:
        tags = getattr(module.tags, kind)
        if tags:
            return [structs.to_dict(tag) for tag in tags]
    return []

def _only(ctx, kind):
    tags = _tags(ctx, kind)
    if len(tags) > 1:
        fail("MODULE.bazel has %d cuda.%s tags, and a workspace has one; remove the others" % (len(tags), kind))
    return tags[0] if tags else None

def _cuda_impl(ctx):
    headers = {tag.name: structs.to_dict(tag) for module in reversed(ctx.modules) for tag in module.tags.headers}
    arguments = encode_request("MODULE.bazel", _tags(ctx, "toolkit"), _only(ctx, "python"), _only(ctx, "compiler"), headers.values())
    for attributes in plan(ctx, **arguments):
        cudaext_repository(**attributes)

    # The locks already pin everything, and the rest belongs to one machine.
    return ctx.extension_metadata(reproducible = True)

cuda = module_extension(
    implementation = _cuda_impl,
    doc = "Provides `@cuda` and `@cuda_python`.",
    tag_classes = {"compiler": _compiler, "headers": _headers, "python": _python, "toolkit": _toolkit},
)
