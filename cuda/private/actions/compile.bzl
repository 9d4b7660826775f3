"""Compiles all the sources of one target."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//cuda/private:providers.bzl", "ResolutionInfo")
load("//cuda/private/rules:aspect.bzl", "merge_cuda_info", "string_abi")
load("//cuda/private/rules:common.bzl", "expand_options", "providers_of")
load("//cuda/private/rules:cuda_toolchain.bzl", "TOOLCHAIN_TYPE")
load(":archs.bzl", "target_archs")
load(":portability.bzl", "validate_portability")
load(":source.bzl", "compile_cuda", "compile_cxx", "coverage_notes", "export_device_code")

_CXX = ["C", "c++", "cc", "cpp", "cxx"]
_C = ["S", "c", "s"]

_DISABLED = """{label} has the source {src}, but --@rules_cudaext//cuda:enable is false.
Put its CUDA sources in if_cuda([...]), or give it target_compatible_with = requires_cuda()."""

def include_folders(ctx):
    """Turns `includes` into paths, as `cc_library` does.

    Args:
      ctx: the context of a rule with COMPILE_ATTRS.

    Returns:
      Each folder in the source tree and in the output tree.
    """
    folders = []
    for include in ctx.attr.includes:
        folder = paths.normalize(paths.join(ctx.label.package, include))
        if paths.is_absolute(include) or folder.startswith(".."):
            fail("%s: includes has %r, which is outside the repository: name a folder relative to the package" % (ctx.label, include))
        folder = paths.normalize(paths.join(ctx.label.workspace_root, folder))
        folders += [folder, paths.normalize(paths.join(ctx.bin_dir.path, folder))]
    return folders

def _stem(ctx, folder, src):
    """A name for a source's outputs that no other source of the target has."""
    name = src.short_path.removeprefix(ctx.label.package + "/").replace("../", "_/")
    return "%s/%s/%s" % (folder, ctx.label.name, name)

def _contexts(targets):
    return [info.compilation_context for info in providers_of(CcInfo, targets)]

def compile_target(ctx, cc, srcs, deps, local_defines = [], quote_includes = []):
    """Declares the actions for a target's sources.

    Args:
      ctx: the context of a rule with COMPILE_ATTRS, and perhaps those of `cuda_library`.
      cc: the result of `configure_cc`.
      srcs: the files to compile, and private headers.
      deps: the dependencies whose headers and flags reach the target's dependents too.
      local_defines: macros on top of the attribute's.
      quote_includes: more folders for `#include "..."`.

    Returns:
      A struct with `compilation_context` (for dependents), `cuda_info`, `library` (the target's
      own record in it), `coverage_notes` and `output_groups`.
    """
    resolution = ctx.attr._resolution[ResolutionInfo]
    cuda = ctx.toolchains[TOOLCHAIN_TYPE] if resolution.file else None
    implementation_deps = getattr(ctx.attr, "implementation_deps", [])
    hdrs = getattr(ctx.files, "hdrs", [])
    private_hdrs = [f for f in srcs if f.extension not in _CXX + _C + ["cu"]] + getattr(ctx.files, "textual_hdrs", [])
    cuda_srcs = [f for f in srcs if f.extension == "cu"]
    if cuda_srcs and not cuda:
        fail(_DISABLED.format(label = ctx.label, src = cuda_srcs[0].short_path))
    local_defines = local_defines + expand_options(ctx, "local_defines")
    host_copts = ctx.attr._host_copts[BuildSettingInfo].value + expand_options(ctx, "host_copts")
    toolkit = [cuda.cudart_static.compilation_context] if cuda else []

    # Headers of any name, such as Eigen's, go around cc_common.compile, which knows only some.
    own = cc_common.create_compilation_context(headers = depset(private_hdrs), quote_includes = depset(quote_includes))
    common = {"actions": ctx.actions, "cc_toolchain": cc.toolchain, "feature_configuration": cc.features}
    public, _ = cc_common.compile(
        name = ctx.label.name,
        public_hdrs = hdrs,
        defines = expand_options(ctx, "defines"),
        system_includes = include_folders(ctx),
        include_prefix = getattr(ctx.attr, "include_prefix", ""),
        strip_include_prefix = getattr(ctx.attr, "strip_include_prefix", ""),
        compilation_contexts = [own] + toolkit + _contexts(deps),
        **common
    )
    context = public
    if implementation_deps:
        context = cc_common.merge_compilation_contexts(compilation_contexts = [public] + _contexts(implementation_deps))

    dependencies = merge_cuda_info(deps + implementation_deps).interface.to_list()

    # Coverage counts the lines of the source as it is, in one call. LLVM's own format needs no notes.
    gcov = ctx.coverage_instrumented() and cc.platform.elf and cc_common.is_enabled(feature_configuration = cc.features, feature_name = "gcc_coverage_map_format")
    unit = struct(
        additional_inputs = depset(ctx.files.additional_inputs),
        archs = target_archs(ctx, cuda) if cuda_srcs else [],
        cc_files = cc.toolchain.all_files,
        context = context,
        copts = [copt for dependency in dependencies for copt in dependency.copts] + ctx.attr._copts[BuildSettingInfo].value + expand_options(ctx, "copts"),
        cuda = cuda,
        gcov = gcov,
        host_copts = host_copts,
        local_defines = local_defines,
        lto = ctx.attr.lto and ctx.var["COMPILATION_MODE"] != "dbg",
        own_headers = hdrs + private_hdrs,
        platform = cc.platform,
        prune = "false" if ctx.coverage_instrumented() else ctx.attr._prune[BuildSettingInfo].value,
        rdc = ctx.attr.rdc or ctx.attr.lto,
        resolution = resolution,
        split = cuda and cuda.split and not resolution.clang and not ctx.coverage_instrumented() and "cuda_single_step" not in ctx.features,
        standard = max([0] + [dependency.cxx_standard for dependency in dependencies]),
    )

    cuda_objects = [compile_cuda(ctx, unit, src, _stem(ctx, "_objs", src)) for src in cuda_srcs]
    exported = [export_device_code(ctx, unit, src, _stem(ctx, "_device", src)) for src in cuda_srcs]
    objects = list(cuda_objects)

    # Bazel's own C++ actions take what is not pruned: C, and all with no toolkit.
    ours = _CXX if cuda else []
    objects += [compile_cxx(ctx, unit, src, _stem(ctx, "_objs", src)) for src in srcs if src.extension in ours]
    notes = [coverage_notes(ctx, f) for f in objects] if gcov else []
    for language, extensions in {"c": _C, "cxx": _CXX}.items():
        group = [src for src in srcs if src.extension in extensions and src.extension not in ours]
        if not group:
            continue
        flags = [flag for flag in host_copts if language == "cxx" or not flag.startswith(("-std=", "/std:"))]
        if language == "cxx" and unit.standard:
            flags.append("%sc++%d" % (cc.platform.standard_flag, unit.standard))
        _, outputs = cc_common.compile(
            name = "%s.%s" % (ctx.label.name, language),
            srcs = group,
            local_defines = local_defines,
            user_compile_flags = flags,
            additional_inputs = ctx.files.additional_inputs,
            compilation_contexts = [context],
            disallow_nopic_outputs = cc.platform.elf,
            **common
        )
        objects += outputs.pic_objects or outputs.objects

    library = struct(
        archs = tuple(unit.archs),
        cuda_objects = tuple(cuda_objects),
        label = ctx.label,
        lto = unit.lto,
        objects = tuple(objects),
        rdc = unit.rdc,
        string_abi = string_abi(ctx, context, local_defines + host_copts),
    )
    sources = [f for f in srcs + hdrs + getattr(ctx.files, "textual_hdrs", []) if f.is_source]
    output_groups = {kind: [f for files in exported for f in files[kind]] for kind in ("cubin", "fatbin", "ptx")}
    output_groups["compilation_prerequisites_INTERNAL_"] = depset([resolution.file] if cuda else [], transitive = [context.headers])
    output_groups["_validation"] = depset(validate_portability(ctx, sources, deps + implementation_deps))
    return struct(
        compilation_context = public,
        coverage_notes = notes,
        cuda_info = merge_cuda_info(deps, implementation_deps, library = library if objects else None, sources = sources),
        library = library,
        output_groups = output_groups,
    )
