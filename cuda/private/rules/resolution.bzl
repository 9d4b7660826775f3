"""The second stage of resolving: one action that pairs the toolkit with Bazel's C++ toolchain."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("//cuda/private:providers.bzl", "ResolutionInfo")
load("//cuda/private/actions:builder.bzl", "BUILDER_ATTRS", "run_builder")
load(":common.bzl", "TOOLCHAINS", "configure_cc")
load(":cuda_toolchain.bzl", "TOOLCHAIN_TYPE")

_NO_TOOLKIT = """No CUDA toolkit is registered for this platform{version}.
Declare one in MODULE.bazel:
    cuda = use_extension("@rules_cudaext//cuda:extensions.bzl", "cuda")
    cuda.toolkit(version = "{example}")  # or path = "/usr/local/cuda"
To build with no CUDA, pass --@rules_cudaext//cuda:enable=false."""

def _resolution_impl(ctx):
    if not ctx.attr._enable[BuildSettingInfo].value:
        return [ResolutionInfo(clang = False, file = None, env = {})]
    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    if not cuda:
        version = ctx.attr._version[BuildSettingInfo].value
        fail(_NO_TOOLKIT.format(version = " and --@rules_cudaext//cuda:version=" + version if version else "", example = version or "13.0"))

    cc = configure_cc(ctx)
    action = {"action_name": ACTION_NAMES.cpp_compile, "feature_configuration": cc.features}
    variables = cc_common.create_compile_variables(
        cc_toolchain = cc.toolchain,
        feature_configuration = cc.features,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
    )

    # Nothing comes from the user's shell, where NVCC_PREPEND_FLAGS or CPATH may be set.
    env = {"PATH": ctx.configuration.default_shell_env.get("PATH", "/bin:/usr/bin:/usr/local/bin")}
    env.update(cc_common.get_environment_variables(variables = variables, **action))

    clang = ctx.attr._compiler[BuildSettingInfo].value == "clang"
    out = ctx.actions.declare_file(ctx.label.name + ".binpb")
    arm = ctx.target_platform_has_constraint(ctx.attr._aarch64[platform_common.ConstraintValueInfo])
    args = ctx.actions.args()
    args.add(cuda.facts, format = "--facts=%s")
    args.add(cuda.nvcc, format = "--nvcc=%s")
    args.add(cc_common.get_tool_for_action(**action), format = "--host-compiler=%s")
    args.add(str(clang), format = "--clang=%s")
    args.add(ctx.var["COMPILATION_MODE"], format = "--compilation-mode=%s")
    args.add("linux" if cc.platform.elf else "windows", format = "--target-os=%s")
    args.add("aarch64" if arm else "x86_64", format = "--target-cpu=%s")
    args.add_all(cc_common.get_memory_inefficient_command_line(variables = variables, **action), format_each = "--host-flag=%s")
    args.add(out, format = "--out=%s")
    run_builder(
        ctx,
        "resolve",
        args,
        inputs = depset([cuda.facts], transitive = [cuda.compiler_files, cuda.headers, cc.toolchain.all_files]),
        outputs = [out],
        mnemonic = "CudaResolve",
        env = env,
        progress_message = "Checking CUDA %s against the C++ toolchain" % cuda.version,
    )
    return [DefaultInfo(files = depset([out])), ResolutionInfo(clang = clang, file = out, env = env)]

resolution = rule(
    implementation = _resolution_impl,
    doc = "Writes the `Resolution` on which every compilation in a configuration depends.",
    attrs = BUILDER_ATTRS | {
        "_aarch64": attr.label(default = Label("@platforms//cpu:aarch64")),
        "_compiler": attr.label(default = Label("//cuda:compiler")),
        "_enable": attr.label(default = Label("//cuda:enable")),
        "_version": attr.label(default = Label("//cuda:version")),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAINS,
)
