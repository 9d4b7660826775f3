"""The one device link of a binary or a module."""

load("//cuda/private:providers.bzl", "ResolutionInfo")
load(":archs.bzl", "sort_archs", "target_archs", "virtual_arch")
load(":builder.bzl", "run_builder")

def archives_of(linker_inputs):
    """Returns the static archives among `linker_inputs` that Bazel did not compile."""
    return [
        library.pic_static_library or library.static_library
        for linker_input in linker_inputs
        for library in linker_input.libraries
        if (library.pic_static_library or library.static_library) and not (library.pic_objects or library.objects)
    ]

def device_link(ctx, cc, cuda, libraries, archives):
    """Links relocatable device code, if there can be any.

    Args:
      ctx: the context of a rule with COMPILE_ATTRS.
      cc: the result of `configure_cc`.
      cuda: the CUDA toolchain.
      libraries: the records of all CUDA libraries in the link.
      archives: prebuilt archives in the link, which may hold such code.

    Returns:
      The object to add to the host link, or None.
    """
    libraries = [library for library in libraries if library.rdc and library.cuda_objects]
    if not libraries and not archives:
        return None

    # nvlink needs every object for every architecture; the linked code is machine code alone.
    archs = sort_archs([arch for library in libraries for arch in library.archs]) or target_archs(ctx, cuda)
    archs = sort_archs([arch.replace("compute_", "sm_") for arch in archs])
    for library in libraries:
        missing = [arch for arch in archs if arch not in library.archs and virtual_arch(arch) not in library.archs]
        if missing:
            fail("%s links relocatable device code for %s, but %s has none for %s: give all rdc targets the same archs" % (ctx.label, ", ".join(archs), library.label, missing[0]))

    objects = [f for library in libraries for f in library.cuda_objects]
    runtime = archives_of(cuda.cudadevrt.linking_context.linker_inputs.to_list())
    resolution = ctx.attr._resolution[ResolutionInfo]
    out = ctx.actions.declare_file("_objs/%s/device_link%s" % (ctx.label.name, cc.platform.object_suffix))
    args = ctx.actions.args()
    args.add(resolution.file, format = "--resolution=%s")
    args.add(str(ctx.label), format = "--source=%s")
    args.add_joined(archs, join_with = ",", format_joined = "--archs=%s")
    args.add_all(objects, format_each = "--object=%s")
    args.add_all(archives, format_each = "--archive=%s")
    args.add_all(runtime, format_each = "--device-runtime=%s")
    args.add(out, format = "--out=%s")
    if any([library.lto for library in libraries]):
        args.add("--copt=-dlto")
    run_builder(
        ctx,
        "device-link",
        args,
        inputs = depset([resolution.file] + objects + archives + runtime, transitive = [cuda.compiler_files, cuda.stub_headers, cc.toolchain.all_files]),
        outputs = [out],
        mnemonic = "CudaDeviceLink",
        env = resolution.env,
        progress_message = "Linking device code of %{label}",
    )
    return out
