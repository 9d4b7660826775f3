"""The rule behind `cuda_library`."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//cuda/private:providers.bzl", "CudaInfo", "ResolutionInfo")
load("//cuda/private/actions:compile.bzl", "compile_target")
load(":aspect.bzl", "cuda_aspect")
load(":attrs.bzl", "COMPILE_ATTRS")
load(":common.bzl", "TOOLCHAINS", "configure_cc", "expand_options", "instrumented_files", "providers_of", "target_runfiles")
load(":cudart.bzl", "choose_cudart")
load(":platform.bzl", "compilation_outputs")

def _cuda_library_impl(ctx):
    cc = configure_cc(ctx)
    compiled = compile_target(ctx, cc, ctx.files.srcs, ctx.attr.deps)
    library = compiled.library

    linked = providers_of(CcInfo, ctx.attr.deps + ctx.attr.implementation_deps)
    if library.objects and ctx.attr._resolution[ResolutionInfo].file:
        linked.append(choose_cudart(ctx, compiled.cuda_info.linked.to_list()).cc_info)

    # Position-independent objects serve every link, so each source is compiled once. There is no
    # shared library, which would need a device link and a runtime of its own.
    linking_context, outputs = cc_common.create_linking_context_from_compilation_outputs(
        name = ctx.label.name,
        actions = ctx.actions,
        cc_toolchain = cc.toolchain,
        feature_configuration = cc.features,
        compilation_outputs = compilation_outputs(cc.platform, library.objects),
        linking_contexts = [info.linking_context for info in linked],
        user_link_flags = expand_options(ctx, "linkopts") + ([cc.platform.needs_device_link] if library.rdc and library.cuda_objects else []),
        additional_inputs = ctx.files.additional_inputs,
        alwayslink = ctx.attr.alwayslink,
        disallow_dynamic_library = True,
    )
    archive = outputs.library_to_link
    return [
        DefaultInfo(
            files = depset([archive.pic_static_library or archive.static_library] if archive and library.objects else []),
            runfiles = target_runfiles(ctx, ctx.attr.deps + ctx.attr.implementation_deps),
        ),
        CcInfo(compilation_context = compiled.compilation_context, linking_context = linking_context),
        OutputGroupInfo(**compiled.output_groups),
        compiled.cuda_info,
        instrumented_files(ctx, compiled),
    ]

cuda_library = rule(
    implementation = _cuda_library_impl,
    doc = """A library of CUDA and C++ code. `cc_*` targets can depend on it, and it on them.

Its objects are position independent, and it brings the CUDA runtime and its headers. The output
groups `ptx`, `cubin` and `fatbin` hold its device code as files.""",
    attrs = COMPILE_ATTRS | {
        "alwayslink": attr.bool(doc = "Link every object into a binary, also one that nothing refers to."),
        "hdrs": attr.label_list(allow_files = True, doc = "Headers that dependents may include."),
        "implementation_deps": attr.label_list(
            providers = [CcInfo],
            aspects = [cuda_aspect],
            doc = "Libraries whose headers and flags do not reach dependents.",
        ),
        "include_prefix": attr.string(doc = "A prefix to add to the paths of `hdrs`."),
        "strip_include_prefix": attr.string(doc = "A prefix to take off the paths of `hdrs`."),
        "textual_hdrs": attr.label_list(allow_files = True, doc = "Files that are included but do not compile alone, `.cu` files among them."),
    },
    fragments = ["cpp"],
    provides = [CcInfo, CudaInfo],
    toolchains = TOOLCHAINS,
)
