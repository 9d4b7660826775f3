"""The rule behind `cuda_binary`."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//cuda/private/actions:compile.bzl", "compile_target")
load("//cuda/private/actions:link.bzl", "link_target")
load(":attrs.bzl", "COMPILE_ATTRS", "LINK_ATTRS")
load(":common.bzl", "TOOLCHAINS", "configure_cc", "instrumented_files", "providers_of", "target_runfiles")

def _cuda_binary_impl(ctx):
    cc = configure_cc(ctx)
    compiled = compile_target(ctx, cc, ctx.files.srcs, ctx.attr.deps)
    linked = link_target(ctx, cc, compiled, providers_of(CcInfo, ctx.attr.deps), ctx.label.name, "executable")
    return [
        DefaultInfo(executable = linked.file, runfiles = target_runfiles(ctx, ctx.attr.deps, linked.shared_libraries)),
        OutputGroupInfo(**linked.output_groups),
        instrumented_files(ctx, compiled),
    ]

cuda_binary = rule(
    implementation = _cuda_binary_impl,
    doc = "A program. It links one CUDA runtime, and the relocatable device code of all its dependencies.",
    attrs = COMPILE_ATTRS | LINK_ATTRS,
    executable = True,
    fragments = ["cpp"],
    toolchains = TOOLCHAINS,
)
