"""The actions that compile one source file. //internal/compile draws their graph."""

load(":archs.bzl", "virtual_arch")
load(":builder.bzl", "run_builder")

# Peak memory in MiB, as measured on torch extensions. Each step uses one core.
def _light(_os, _inputs):
    return {"cpu": 1, "memory": 300}

def _pruned(_os, _inputs):
    return {"cpu": 1, "memory": 1000}

def _whole(_os, _inputs):
    return {"cpu": 1, "memory": 2500}

def _in_main_repository(file):
    return None if file.owner.workspace_name else file.path

def _step(ctx, unit, src, command, mnemonic, resources, inputs, outputs, flags, reads_source = False, tool_inputs = []):
    """Declares one action. Only one that `reads_source` gets the headers and the include paths."""
    args = ctx.actions.args()
    args.add(unit.resolution.file, format = "--resolution=%s")
    args.add(src, format = "--source=%s")
    args.add("--id=%s %s" % (ctx.label, src.short_path))
    args.add(unit.standard, format = "--standard=%s")
    args.add_all(unit.copts, format_each = "--copt=%s")
    args.add_all(unit.host_copts, format_each = "--host-copt=%s")
    args.add(str(unit.rdc), format = "--rdc=%s")
    args.add(outputs[0], format = "--out=%s")
    args.add_all(flags)
    transitive = [unit.additional_inputs, unit.cc_files] + tool_inputs
    if reads_source:
        context = unit.context
        args.add(unit.prune, format = "--prune=%s")
        args.add_all(context.defines, format_each = "--define=%s")
        args.add_all(unit.local_defines, format_each = "--define=%s")
        args.add_all(context.quote_includes, format_each = "--quote-include=%s")
        args.add_all(context.includes, format_each = "--include=%s")
        args.add_all(context.system_includes, format_each = "--system-include=%s")
        args.add_all(unit.own_headers, format_each = "--own=%s")
        args.add_all(depset(transitive = [context.headers, unit.additional_inputs]), map_each = _in_main_repository, format_each = "--declared=%s")
        transitive += [depset([src]), context.headers]
    run_builder(
        ctx,
        command,
        args,
        inputs = depset(inputs + [unit.resolution.file], transitive = transitive),
        outputs = outputs,
        mnemonic = mnemonic,
        env = unit.resolution.env,
        resource_set = resources,
        progress_message = "Compiling %s: %s" % (src.short_path, outputs[0].basename.removeprefix(src.basename + ".")),
    )

def coverage_notes(ctx, object):
    """Returns the file that a compiler writes beside an object for gcov."""
    return ctx.actions.declare_file(object.basename.removesuffix(object.extension) + "gcno", sibling = object)

def _coverage(ctx, unit, out):
    """Returns the further outputs and flags of the step that makes `out`."""
    if unit.gcov and out.extension == "o":
        return [coverage_notes(ctx, out)], ["--gcov"]
    return [], []

def compile_cxx(ctx, unit, src, stem):
    """Compiles a C++ file.

    Args:
      ctx: the rule context.
      unit: the target's settings, from compile.bzl.
      src: the source file.
      stem: the start of the outputs' names.

    Returns:
      The object file.
    """
    out = ctx.actions.declare_file(stem + unit.platform.object_suffix)

    # MSVC gets its C++ files through nvcc.
    tools = [] if unit.platform.elf else [unit.cuda.compiler_files]
    notes, flags = _coverage(ctx, unit, out)
    _step(ctx, unit, src, "cxx", "CudaCxxCompile", _pruned if unit.prune != "false" else _whole, [], [out] + notes, flags, reads_source = True, tool_inputs = tools)
    return out

def _one_call(ctx, unit, src, name, phase, archs):
    out = ctx.actions.declare_file(name)
    notes, flags = _coverage(ctx, unit, out)
    flags += ["--phase=" + phase, "--archs=" + ",".join(archs)]
    _step(ctx, unit, src, "plain", "CudaCompile", _whole, [], [out] + notes, flags, reads_source = True, tool_inputs = [unit.cuda.compiler_files, unit.cuda.headers])
    return out

def export_device_code(ctx, unit, src, stem):
    """Declares a `.cu` file's device code as files of their own, which are built on request.

    Args:
      ctx: the rule context.
      unit: the target's settings, from compile.bzl.
      src: the source file.
      stem: the start of the outputs' names.

    Returns:
      A dict from `ptx`, `cubin` and `fatbin` to lists of files.
    """
    virtual = {virtual_arch(arch): None for arch in unit.archs}
    return {
        "cubin": [_one_call(ctx, unit, src, "%s.%s.cubin" % (stem, arch), "-cubin", [arch]) for arch in unit.archs if arch.startswith("sm_")],
        "fatbin": [_one_call(ctx, unit, src, stem + ".fatbin", "-fatbin", unit.archs)],
        "ptx": [_one_call(ctx, unit, src, "%s.%s.ptx" % (stem, arch), "-ptx", [arch]) for arch in virtual],
    }

def compile_cuda(ctx, unit, src, stem):
    """Compiles a `.cu` file.

    Args:
      ctx: the rule context.
      unit: the target's settings, from compile.bzl.
      src: the source file.
      stem: the start of the outputs' names.

    Returns:
      The object file.
    """
    if unit.lto:
        archs = {"lto_" + arch.partition("_")[2]: None for arch in unit.archs}
        return _one_call(ctx, unit, src, stem + unit.platform.object_suffix, "-c", archs.keys())
    if not unit.split:
        return _one_call(ctx, unit, src, stem + unit.platform.object_suffix, "-c", unit.archs)

    cuda = unit.cuda
    heavy = _pruned if unit.prune != "false" else _whole

    def step(command, mnemonic, resources, inputs, suffixes, flags = [], headers = depset()):
        outputs = [ctx.actions.declare_file(stem + suffix) for suffix in suffixes]
        flags = flags + ["--in=" + f.path for f in inputs[:1]] + ["--stub=" + f.path for f in inputs[1:] + outputs[1:] if f.path.endswith(".stub.c")]
        reads_source = headers == cuda.headers
        if reads_source:
            flags.append("--archs=" + ",".join(unit.archs))
        _step(ctx, unit, src, command, mnemonic, resources, inputs, outputs, flags, reads_source, [cuda.compiler_files, headers])
        return outputs

    (text,) = step("preprocess", "CudaPreprocess", _light, [], [".host.ii"], headers = cuda.headers)
    (cxx,) = step("frontend", "CudaFrontend", heavy, [text], [".host.cpp"])

    # Sorted, so the stub that is left is the newest architecture's, which is the one nvcc takes.
    made = {}
    for arch in unit.archs:
        virtual = virtual_arch(arch)
        if virtual not in made:
            flag = ["--arch=" + virtual]
            (text,) = step("preprocess", "CudaPreprocess", _light, [], [".%s.ii" % virtual], flag, cuda.headers)
            made[virtual], stub = step("device", "CudaDevice", heavy, [text], [".%s.ptx" % virtual, ".%s.stub.c" % virtual], flag)
        if arch != virtual:
            (made[arch],) = step("ptxas", "CudaPtxas", _pruned, [made[virtual]], [".%s.cubin" % arch], ["--arch=" + arch])

    # Under one name, so that the host side is not compiled again for a new architecture.
    any_stub = ctx.actions.declare_file(stem + ".stub.c")
    ctx.actions.symlink(output = any_stub, target_file = stub)  # buildifier: disable=uninitialized
    (assembly,) = step("host", "CudaHost", heavy, [cxx, any_stub], [".host.s"], headers = cuda.stub_headers)

    images = [made[arch] for arch in unit.archs]
    flags = ["--image=%s=%s" % (arch, made[arch].path) for arch in unit.archs]
    return step("assemble", "CudaAssemble", _light, [assembly] + images, [".o"], flags, cuda.headers)[0]
