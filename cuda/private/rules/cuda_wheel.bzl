"""The rule behind `cuda_wheel`."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_python//python:py_info.bzl", "PyInfo")
load("//cuda/private/actions:builder.bzl", "BUILDER_ATTRS", "run_builder")
load(":common.bzl", "merge_py_info", "providers_of")
load(":platform.bzl", "LINUX_ONLY_ATTRS", "refuse_windows")
load(":wheel_aspect.bzl", "WheelContentsInfo", "wheel_aspect")

_ARCHS = str(Label("//cuda:archs"))
_MODE = "//command_line_option:compilation_mode"

def _release_impl(_settings, attr):
    return {_ARCHS: ",".join(attr.archs), _MODE: attr.compilation_mode}

# What is shipped does not depend on the settings of the machine that builds it.
_release = transition(implementation = _release_impl, inputs = [], outputs = [_ARCHS, _MODE])

def _paths(files):
    return [f.path for f in files]

def _cuda_wheel_impl(ctx):
    refuse_windows(ctx, "the tags and requirements of a wheel are read from ELF files")
    infos = providers_of(WheelContentsInfo, ctx.attr.deps)
    extensions, files, headers, imported, packages = [
        depset(transitive = [getattr(info, field) for info in infos]).to_list()
        for field in ("extensions", "files", "headers", "imported", "packages")
    ]
    spec = ctx.actions.declare_file(ctx.label.name + ".spec.json")
    ctx.actions.write(spec, json.encode({
        "Distribution": ctx.attr.distribution,
        "Extensions": [
            dict(Path = e.file.path, Module = e.module, Kind = e.kind, LimitedAPI = e.limited_api, Cudart = e.cudart, Toolkit = e.toolkit, Preload = e.preload, Libraries = _paths(e.libraries))
            for e in extensions
        ],
        "Files": [dict(Path = f.file.path, Runfile = paths.normalize(ctx.workspace_name + "/" + f.file.short_path), Roots = f.roots) for f in files],
        "Headers": _paths(headers),
        "Imported": imported,
        "Label": str(ctx.label),
        "Metadata": ctx.attr.metadata,
        "Packages": [dict(Name = p.name, Version = p.version, Libraries = _paths(p.libraries)) for p in packages],
        "Readme": ctx.file.readme.path if ctx.file.readme else "",
        "Requires": ctx.attr.requires,
        "Roots": merge_py_info(providers_of(PyInfo, ctx.attr.deps)).imports.to_list(),
        "Scripts": ctx.attr.scripts,
        "Summary": ctx.attr.summary,
        "Version": ctx.attr.version,
    }))

    # The wheel's name has a tag that is known only once its binaries are, so the output is a folder.
    folder = ctx.actions.declare_directory(ctx.label.name)
    conda = ctx.actions.declare_file(ctx.label.name + ".conda.yaml")
    args = ctx.actions.args()
    args.add(spec, format = "--spec=%s")
    args.add(folder.path, format = "--out=%s")
    args.add(conda, format = "--conda=%s")
    binaries = [f for e in extensions for f in (e.file,) + e.libraries]
    run_builder(
        ctx,
        "wheel",
        args,
        inputs = [spec] + ctx.files.readme + headers + binaries + [f.file for f in files],
        outputs = [folder, conda],
        mnemonic = "CudaWheel",
        progress_message = "Packing the wheel %{label}",
    )
    return [DefaultInfo(files = depset([folder, conda]))]

cuda_wheel = rule(
    implementation = _cuda_wheel_impl,
    doc = """A wheel that installs and imports with no CUDA SDK.

Its tags and requirements follow from the build. The outputs are the folder `NAME`, which holds the
wheel, and `NAME.conda.yaml`, with the same requirements for a conda recipe.""",
    attrs = BUILDER_ATTRS | LINUX_ONLY_ATTRS | {
        "archs": attr.string_list(doc = "The GPU architectures to ship. By default the toolkit's own list, whatever `--@rules_cudaext//cuda:archs` says."),
        "compilation_mode": attr.string(default = "opt", values = ["opt", "dbg", "fastbuild"], doc = "The mode in which `deps` are built, whatever `-c` says."),
        "deps": attr.label_list(
            mandatory = True,
            providers = [PyInfo],
            aspects = [wheel_aspect],
            cfg = _release,
            doc = "Python libraries and extensions, packed with their `deps` and `data`. Installed packages among those become requirements.",
        ),
        "distribution": attr.string(mandatory = True, doc = "The name under which it is installed."),
        "metadata": attr.string_list_dict(doc = 'More fields of the core metadata, such as `{"License-Expression": ["MIT"]}`.'),
        "readme": attr.label(allow_single_file = True, doc = "The long description: Markdown, reStructuredText or plain text, in UTF-8."),
        "requires": attr.string_list(doc = "Requirements on top of the derived ones, such as `scipy>=1.11`."),
        "scripts": attr.string_dict(doc = 'Commands to install, as `{"command": "module:function"}`.'),
        "summary": attr.string(doc = "A description in one line."),
        "version": attr.string(mandatory = True, doc = "Its version, in the normal form of PEP 440."),
    },
)
