"""The actions before and after a link. docs/link-checks.md describes what they find."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load(":builder.bzl", "run_builder")

# `features = ["-cuda_link_check_run-path"]` switches the rule run-path off.
_FEATURE = "cuda_link_check_"

def _library_files(library, pic):
    """Returns the kind and the files of what the linker takes from a `LibraryToLink`."""

    # In an optimised build, asking for the other kind of object would compile it too.
    objects = library.objects or library.pic_objects
    archive = library.static_library or library.pic_static_library
    if pic:
        objects = library.pic_objects or objects
        archive = library.pic_static_library or archive
    if objects:
        return ("object" if library.alwayslink else "member", objects)
    if archive:
        return ("whole" if library.alwayslink else "archive", [archive])
    if library.dynamic_library:
        return ("shared", [library.dynamic_library])
    return ("interface", [library.interface_library] if library.interface_library else [])

def describe_link(ctx, cc, objects, linker_inputs, flags, shared, exported):
    """Describes a link for `prepare_link` and `check_link`.

    Args:
      ctx: the rule context.
      cc: the result of `configure_cc`.
      objects: a dict from each object that is linked directly to the label of its target.
      linker_inputs: the other inputs.
      flags: the target's options for the linker.
      shared: whether the output is a shared object.
      exported: patterns of the symbols that it exports.

    Returns:
      An opaque struct.
    """
    pic = shared or cc_common.is_enabled(feature_configuration = cc.features, feature_name = "prefer_pic_for_opt_binaries")
    inputs = [("object", label, f) for f, label in objects.items()]
    for linker_input in linker_inputs:
        for library in linker_input.libraries:
            kind, files = _library_files(library, pic)
            inputs += [(kind, linker_input.owner, f) for f in files]
    action = {"action_name": ACTION_NAMES.cpp_link_dynamic_library if shared else ACTION_NAMES.cpp_link_executable, "feature_configuration": cc.features}
    variables = cc_common.create_link_variables(
        cc_toolchain = cc.toolchain,
        feature_configuration = cc.features,
        is_linking_dynamic_library = shared,
        user_link_flags = [flag for linker_input in linker_inputs for flag in linker_input.user_link_flags] + flags + ctx.fragments.cpp.linkopts,
    )
    return struct(
        compiler = cc_common.get_tool_for_action(**action),
        env = cc_common.get_environment_variables(variables = variables, **action),
        exported = exported,
        flags = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        inputs = inputs,
        shared = shared,
    )

def _name(label):
    return str(label).lstrip("@") if not label.workspace_name else str(label)

def _format_input(item):
    return "--input=" + "\t".join([item[0], _name(item[1])] + [f.path for f in item[2:]])

def _args(ctx, link, inputs):
    args = ctx.actions.args()
    args.add(_name(ctx.label), format = "--label=%s")
    args.add_all(inputs, map_each = _format_input)
    args.add_all(link.flags, format_each = "--flag=%s")
    args.add_all(link.exported, format_each = "--exported=%s")
    args.add_all([name.removeprefix(_FEATURE) for name in ctx.disabled_features if name.startswith(_FEATURE)], format_each = "--disable=%s")
    if link.shared:
        args.add("--library")
    return args

def prepare_link(ctx, link, cuda_objects):
    """Keeps kernels apart from host functions of the same name, and explains what the linker would refuse.

    Args:
      ctx: the context of a rule with BUILDER_ATTRS.
      link: the result of `describe_link`.
      cuda_objects: the objects in the link that come from `.cu` files.

    Returns:
      A struct with `copies`, a dict from each of `cuda_objects` to the object to link in its place,
      and `stamp`, a file that the link must wait for.
    """
    copies = {f: ctx.actions.declare_file("_objs/%s/link/%d/%s" % (ctx.label.name, i, f.basename)) for i, f in enumerate(cuda_objects)}
    stamp = ctx.actions.declare_file("_objs/%s/link/prepared" % ctx.label.name)
    args = _args(ctx, link, [item + (copies[item[2]],) if item[2] in copies else item for item in link.inputs])
    args.add(stamp, format = "--out=%s")
    run_builder(
        ctx,
        "prepare-link",
        args,
        inputs = [item[2] for item in link.inputs],
        outputs = copies.values() + [stamp],
        mnemonic = "CudaPrepareLink",
        progress_message = "Preparing to link %{label}",
    )
    return struct(copies = copies, stamp = stamp)

def check_link(ctx, cc, link, linked, module_name = "", python = None):
    """Checks the output of a link.

    Args:
      ctx: the context of a rule with BUILDER_ATTRS.
      cc: the result of `configure_cc`.
      link: the result of `describe_link`.
      linked: the linker's output.
      module_name: its import name, if it is a Python module.
      python: the `PyRuntimeInfo` of the interpreter that will load it.

    Returns:
      A file for the `_validation` output group.
    """
    stamp = ctx.actions.declare_file("_objs/%s/link/checked" % ctx.label.name)
    inputs = [linked] + [item[2] for item in link.inputs]
    args = _args(ctx, link, link.inputs)
    args.add(linked, format = "--linked=%s")
    args.add(link.compiler, format = "--compiler=%s")
    args.add(module_name, format = "--module=%s")
    args.add(stamp, format = "--out=%s")
    if python:
        args.add(python.interpreter or python.interpreter_path, format = "--python=%s")
        inputs += [python.interpreter] if python.interpreter else []
    run_builder(
        ctx,
        "check-link",
        args,
        inputs = depset(inputs, transitive = [cc.toolchain.all_files]),
        outputs = [stamp],
        mnemonic = "CudaCheckLink",
        env = {"PATH": ctx.configuration.default_shell_env.get("PATH", "/bin:/usr/bin:/usr/local/bin")} | link.env,
        progress_message = "Checking the link of %{label}",
    )
    return stamp
