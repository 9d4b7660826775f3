"""Generates the C++ source of a module from a SWIG interface or a Cython file."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//cuda/private/rules:common.bzl", "expand_options", "merge_runfiles", "providers_of")
load(":compile.bzl", "include_folders")

def _search_path(ctx, src):
    """What the generator may include: the target's files and its dependencies' headers."""
    context = cc_common.merge_cc_infos(cc_infos = providers_of(CcInfo, ctx.attr.deps)).compilation_context
    return struct(
        defines = depset(expand_options(ctx, "defines") + expand_options(ctx, "local_defines"), transitive = [context.defines]),
        files = depset(ctx.files.srcs + ctx.files.additional_inputs, transitive = [context.headers]),
        folders = depset(
            [src.dirname or ".", "."] + include_folders(ctx),
            transitive = [context.quote_includes, context.includes, context.system_includes],
            order = "preorder",
        ),
    )

def swig(ctx, src, wrapper):
    """Runs SWIG.

    Args:
      ctx: the context of a `python_extension`.
      src: the `.i` file.
      wrapper: the Python file to write.

    Returns:
      The C++ file.
    """
    out = ctx.actions.declare_file("_bindings/%s/%s_wrap.cpp" % (ctx.label.name, src.basename.removesuffix(".i")))
    search = _search_path(ctx, src)
    args = ctx.actions.args()
    args.add_all(["-python", "-c++", "-module", wrapper.basename.removesuffix(".py"), "-outdir", wrapper.dirname, "-o", out])
    args.add_all(search.folders, format_each = "-I%s")
    args.add_all(search.defines, format_each = "-D%s")
    args.add_all(ctx.attr.swig_opts)
    args.add(src)
    ctx.actions.run(
        executable = ctx.executable.generator,
        arguments = [args],
        inputs = search.files,
        outputs = [out, wrapper],
        mnemonic = "Swig",
        progress_message = "Generating bindings from " + src.short_path,
    )
    return out

def cython(ctx, src, module_name, imports):
    """Runs Cython.

    Args:
      ctx: the context of a `python_extension`.
      src: the `.pyx` file.
      module_name: the dotted import name.
      imports: the import folders of the target and its dependencies, as in `PyInfo`.

    Returns:
      The C++ file.
    """
    out = ctx.actions.declare_file("_bindings/%s/%s.cpp" % (ctx.label.name, src.basename.removesuffix(".pyx")))
    search = _search_path(ctx, src)

    # `cimport numpy` finds numpy/__init__.pxd below an import folder.
    declarations = [f for f in merge_runfiles(ctx, ctx.attr.deps).files.to_list() if f.extension in ("pxd", "pxi")]
    folders = {}
    for f in declarations + ctx.files.srcs:
        name = f.short_path[3:] if f.short_path.startswith("../") else ctx.workspace_name + "/" + f.short_path
        for folder in imports:
            if name.startswith(folder + "/"):
                folders[f.path.removesuffix(name.removeprefix(folder)) or "."] = None

    args = ctx.actions.args()
    args.add_all(["--cplus", "-3", "--module-name", module_name, "-o", out])
    args.add_all(folders.keys(), before_each = "-I")
    args.add_all(search.folders, before_each = "-I")
    args.add_all(ctx.attr.cython_opts)
    args.add(src)
    ctx.actions.run(
        executable = ctx.executable.generator,
        arguments = [args],
        inputs = depset(declarations, transitive = [search.files]),
        outputs = [out],
        mnemonic = "Cython",
        progress_message = "Generating bindings from " + src.short_path,
    )
    return out
