"""The final link of a binary or a module."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("//cuda/private:providers.bzl", "ResolutionInfo")
load("//cuda/private/rules:common.bzl", "expand_options", "shared_libraries")
load("//cuda/private/rules:cuda_toolchain.bzl", "TOOLCHAIN_TYPE")
load("//cuda/private/rules:cudart.bzl", "choose_cudart")
load("//cuda/private/rules:platform.bzl", "compilation_outputs")
load(":device_link.bzl", "archives_of", "device_link")
load(":linkcheck.bzl", "check_link", "describe_link", "prepare_link")

_OTHER_ABI = """{library} is compiled with string ABI {has}, but {dependency} uses {needs}, and {label} links both.
Add {dependency} to its deps, or build with --copt=-D_GLIBCXX_USE_CXX11_ABI={needs}."""

def _inputs(cc_info):
    return cc_info.linking_context.linker_inputs.to_list()

def _check_string_abi(ctx, dependencies, libraries):
    for dependency in dependencies:
        for library in libraries:
            if dependency.string_abi not in (-1, library.string_abi):
                fail(_OTHER_ABI.format(label = ctx.label, library = library.label, has = library.string_abi, dependency = dependency.label, needs = dependency.string_abi))

def _with_libraries(linker_input, libraries):
    return cc_common.create_linker_input(
        owner = linker_input.owner,
        libraries = depset(libraries),
        user_link_flags = linker_input.user_link_flags,
        additional_inputs = depset(linker_input.additional_inputs),
    )

def _compilation_outputs(cc, objects, copies):
    return compilation_outputs(cc.platform, [copies.get(f, f) for f in objects])

def _beside(ctx, file, dlls):
    """Windows has no run path: it looks for a DLL in the folder of the file that needs it."""
    copies = {dll.basename: dll for dll in dlls}
    for name, dll in copies.items():
        if dll.dirname != file.dirname:
            copies[name] = ctx.actions.declare_file(name, sibling = file)
            ctx.actions.symlink(output = copies[name], target_file = dll)
    return copies.values()

def _with_copies(ctx, cc, index, linker_input, copies):
    """Returns the linker input of a `cuda_library` again, with `copies` in place of its objects."""
    library = linker_input.libraries[0] if linker_input.libraries else None
    if not library or not any([f in copies for f in library.pic_objects or library.objects or []]):
        return linker_input
    _, outputs = cc_common.create_linking_context_from_compilation_outputs(
        name = "_objs/%s/link/%s.%d" % (ctx.label.name, linker_input.owner.name, index),
        actions = ctx.actions,
        cc_toolchain = cc.toolchain,
        feature_configuration = cc.features,
        compilation_outputs = _compilation_outputs(cc, library.pic_objects or library.objects, copies),
        alwayslink = library.alwayslink,
        disallow_dynamic_library = True,
    )
    return _with_libraries(linker_input, [outputs.library_to_link])

def link_target(ctx, cc, compiled, cc_infos, name, output_type, flags = [], inputs = [], whole = False, exported = [], module_name = "", python = None):
    """Links a target with one CUDA runtime and, where it needs one, a device link.

    Args:
      ctx: the context of a rule with COMPILE_ATTRS and LINK_ATTRS.
      cc: the result of `configure_cc`.
      compiled: the result of `compile_target`.
      cc_infos: the `CcInfo` of all that it links.
      name: the name from which the C++ toolchain makes the output's.
      output_type: `executable` or `dynamic_library`.
      flags: options for the linker, on top of `linkopts`.
      inputs: files that `flags` name.
      whole: whether to keep the objects of CUDA libraries that nothing refers to.
      exported: patterns of the symbols that a shared object exports.
      module_name: the import name, for a Python module.
      python: the `PyRuntimeInfo` of the interpreter that will load it.

    Returns:
      A struct with `file`, `shared_libraries` (which it needs at run time), `linking_context`,
      `cudart` (the kind of runtime), and the target's `output_groups` with the link's checks.
    """
    dependencies = compiled.cuda_info.linked.to_list()
    libraries = compiled.cuda_info.libraries.to_list()
    _check_string_abi(ctx, dependencies, libraries)
    libraries = [library for library in libraries if hasattr(library, "objects")]
    linker_inputs = _inputs(cc_common.merge_cc_infos(cc_infos = cc_infos))
    objects = {f: ctx.label for f in compiled.library.objects}

    cudart = "none"
    if ctx.attr._resolution[ResolutionInfo].file:
        # Each library brought the runtime that suits it alone. The whole link gets one.
        cuda = ctx.toolchains[TOOLCHAIN_TYPE]
        runtimes = [cuda.cudart_static, cuda.cudart_shared, cuda.cudadevrt] + [d.cudart for d in dependencies if d.cudart]
        owners = {linker_input.owner: None for runtime in runtimes for linker_input in _inputs(runtime)}
        others = [linker_input for linker_input in linker_inputs if linker_input.owner not in owners]
        if len(others) < len(linker_inputs) or compiled.library.cuda_objects:
            runtime = choose_cudart(ctx, dependencies, ctx.attr.cudart)
            cudart = runtime.kind
            device_object = device_link(ctx, cc, cuda, libraries, archives_of(others) if cc.platform.elf else [])
            if device_object:
                objects[device_object] = ctx.label
                others += _inputs(cuda.cudadevrt)
                flags = [cc.platform.has_device_link] + flags
            linker_inputs = others + _inputs(runtime.cc_info)

    if whole:
        # Objects that only register themselves, as with TORCH_LIBRARY, would stay in an archive.
        unpacked = {library.label: library.objects for library in libraries if library.label != ctx.label}
        objects |= {f: label for label, files in unpacked.items() for f in files}
        linker_inputs = [_with_libraries(i, []) if i.owner in unpacked else i for i in linker_inputs]

    flags = expand_options(ctx, "linkopts") + flags

    # The link checks read ELF.
    link = describe_link(ctx, cc, objects, linker_inputs, flags, output_type == "dynamic_library", exported) if cc.platform.elf else None
    prepared = prepare_link(ctx, link, [f for library in libraries for f in library.cuda_objects]) if link else struct(copies = {}, stamp = None)
    linker_inputs = [_with_copies(ctx, cc, i, linker_input, prepared.copies) for i, linker_input in enumerate(linker_inputs)]

    # In any other order, Bazel's link would reverse the list.
    linking_context = cc_common.create_linking_context(linker_inputs = depset(linker_inputs, order = "topological"))
    outputs = cc_common.link(
        name = name,
        actions = ctx.actions,
        cc_toolchain = cc.toolchain,
        feature_configuration = cc.features,
        compilation_outputs = _compilation_outputs(cc, objects, prepared.copies),
        linking_contexts = [linking_context],
        user_link_flags = flags,
        additional_inputs = ctx.files.additional_inputs + inputs + ([prepared.stamp] if link else []),
        output_type = output_type,
    )
    shared = outputs.library_to_link
    file = outputs.executable or shared.resolved_symlink_dynamic_library or shared.dynamic_library
    checked = [check_link(ctx, cc, link, file, module_name, python)] if link else []
    needed = shared_libraries(linker_inputs)
    return struct(
        cudart = cudart,
        file = file,
        linking_context = linking_context,
        output_groups = compiled.output_groups | {"_validation": depset(checked, transitive = [compiled.output_groups["_validation"]])},
        shared_libraries = needed if cc.platform.elf else _beside(ctx, file, needed),
    )
