"""A thin test around an executable, so that a skipped GPU test is still built."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load(":cuda_toolchain.bzl", "CUDA_TOOLCHAIN", "TOOLCHAIN_TYPE")
load(":platform.bzl", "LINUX_ONLY_ATTRS", "refuse_windows")

# Bazel starts tests in their runfiles. The `cd` is for a start from anywhere else.
# With no HOME, Triton and the driver would keep their caches in a folder that a sandbox protects.
_SCRIPT = """\
#!/bin/sh
[ ! -d "$0.runfiles" ] || cd "$0.runfiles"/{workspace} || exit
export HOME="${{HOME:-$TEST_TMPDIR}}"
exec {command} "$@"
"""

def _runfile(file):
    return "./" + file.short_path

def _built_shared_object(file):
    return _runfile(file) if file.extension == "so" and not file.is_source and not file.short_path.startswith("_solib") else None

def _sanitizer(ctx, toolchain):
    """Returns compute-sanitizer's executable and the files that it needs."""
    if not toolchain or not toolchain.sanitizer:
        fail("--@rules_cudaext//cuda:sanitize needs compute-sanitizer, and the CUDA toolkit in use has none. Install it into that toolkit, or use a locked one.")
    info = toolchain.sanitizer[DefaultInfo]
    return info.files.to_list()[0], ctx.runfiles(transitive_files = info.files).merge(info.default_runfiles)

def _gcov(ctx):
    """Returns the variables and the files with which `bazel coverage` runs the C++ toolchain's gcov."""
    if not ctx.configuration.coverage_enabled:
        return {}, []
    toolchain = find_cc_toolchain(ctx)
    path = toolchain.gcov_executable
    return {"COVERAGE_GCOV_PATH": path}, [f for f in toolchain.all_files.to_list() if f.path == path]

def _gpu_test_impl(ctx):
    refuse_windows(ctx, "the launcher of tests finds and leases GPUs only on Linux")
    program = ctx.attr.executable[DefaultInfo]
    runfiles = ctx.runfiles([ctx.executable.executable], transitive_files = depset(transitive = [d[DefaultInfo].files for d in ctx.attr.data]))
    runfiles = runfiles.merge_all([program.default_runfiles] + [d[DefaultInfo].default_runfiles for d in ctx.attr.data])
    flags = ["--label=" + str(ctx.label).lstrip("@"), "--gpus={}".format(ctx.attr.gpus)]
    requirements = {}

    if ctx.attr.gpus:
        # Runfiles can hold thousands of files, so the action walks them and analysis does not.
        code = ctx.actions.args().set_param_file_format("multiline")
        code.add_all(program.default_runfiles.files, map_each = _built_shared_object, expand_directories = False)
        code_list = ctx.actions.declare_file(ctx.label.name + ".code")
        ctx.actions.write(code_list, code)
        runfiles = runfiles.merge(ctx.runfiles([code_list]))
        flags += ["--code-list=" + _runfile(code_list), "--memory-mb={}".format(ctx.attr.gpu_memory_mb)]

        if ctx.attr.min_compute_capability:
            flags.append("--min-capability=" + ctx.attr.min_compute_capability)
        if "exclusive" in ctx.attr.tags or "exclusive-if-local" in ctx.attr.tags:
            flags.append("--exclusive")
        toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
        if toolchain:
            flags.append("--toolkit=" + toolchain.version)
        tool = ctx.attr._sanitize[BuildSettingInfo].value
        if tool:
            sanitizer, needed = _sanitizer(ctx, toolchain)
            runfiles = runfiles.merge(needed)
            flags += ["--sanitize=" + tool, "--sanitizer=" + _runfile(sanitizer)]

            # Sanitizers in sandboxes that share a network attach to each other's programs.
            requirements["block-network"] = ""

    # A copy of its own keeps this repository's folders out of runfiles, where Python would import them.
    launcher = ctx.actions.declare_file(ctx.label.name + ".launcher")
    ctx.actions.symlink(output = launcher, target_file = ctx.executable._builder, is_executable = True)
    command = [_runfile(launcher), "gpurun"] + flags + ["--", _runfile(ctx.executable.executable)]
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(script, _SCRIPT.format(
        workspace = shell.quote(ctx.workspace_name),
        command = " ".join([shell.quote(word) for word in command]),
    ), is_executable = True)

    env = {
        name: ctx.expand_make_variables("env", ctx.expand_location(value, ctx.attr.data), {})
        for name, value in ctx.attr.env.items()
    }
    gcov_env, gcov_files = _gcov(ctx)
    inherited = ["CUDA_VISIBLE_DEVICES"] if ctx.attr.gpus and "CUDA_VISIBLE_DEVICES" not in env else []
    return [
        DefaultInfo(executable = script, runfiles = runfiles.merge(ctx.runfiles([launcher]))),
        RunEnvironmentInfo(environment = gcov_env | env, inherited_environment = inherited + ctx.attr.env_inherit),
        testing.ExecutionInfo(requirements),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["executable", "data"], metadata_files = gcov_files),
    ]

_ATTRS = LINUX_ONLY_ATTRS | {
    "data": attr.label_list(allow_files = True, doc = "Files that the test reads. `args` and `env` can name them with `$(rootpath)`."),
    "env": attr.string_dict(doc = "Environment variables of the test."),
    "env_inherit": attr.string_list(doc = "Environment variables to take from the shell that runs Bazel."),
    "executable": attr.label(mandatory = True, executable = True, cfg = "target", doc = "The program to run."),
    "gpu_memory_mb": attr.int(doc = "The memory that the test needs on each GPU, in MiB. Left out, it counts as 2048."),
    "gpus": attr.int(default = 1, doc = "How many GPUs the test needs. With 0 it runs on every machine and sees no GPU."),
    "min_compute_capability": attr.string(doc = "The oldest GPU that the test runs on, such as `8.0`."),
    "_builder": attr.label(default = Label("//cuda/private:builder"), executable = True, allow_files = True, cfg = config.exec("test")),
    # `bazel coverage` looks for these two names.
    "_collect_cc_coverage": attr.label(default = Label("@bazel_tools//tools/test:collect_cc_coverage"), executable = True, cfg = config.exec("test")),
    "_lcov_merger": attr.label(default = configuration_field(fragment = "coverage", name = "output_generator"), executable = True, cfg = config.exec("test")),
    "_sanitize": attr.label(default = Label("//cuda:sanitize")),
}

_gpu_test = rule(
    implementation = _gpu_test_impl,
    attrs = _ATTRS,
    exec_groups = {
        "test": exec_group(toolchains = [config_common.toolchain_type(Label("//cuda/platforms:gpu_worker_type"), mandatory = False)]),
    },
    test = True,
    toolchains = use_cc_toolchain() + [CUDA_TOOLCHAIN],
)

_cpu_test = rule(implementation = _gpu_test_impl, attrs = _ATTRS, test = True, toolchains = use_cc_toolchain())

gpu_worker = rule(
    implementation = lambda _ctx: [platform_common.ToolchainInfo()],
    doc = "An empty toolchain, whose presence marks an execution platform with GPUs.",
)

def _check(name, gpus, gpu_memory_mb, min_compute_capability):
    if type(gpus) != "int" or gpus < 0:
        fail("{}: gpus is {}. Give a plain number: 1 or more, or 0 for a test that needs no GPU.".format(name, repr(gpus)))
    if type(gpu_memory_mb) == "int" and gpu_memory_mb < 0:
        fail("{}: gpu_memory_mb is {}. Give the MiB that the test needs on each GPU, or leave it out.".format(name, gpu_memory_mb))
    if min_compute_capability and type(min_compute_capability) != "select":
        major, _, minor = str(min_compute_capability).partition(".")
        if type(min_compute_capability) != "string" or not (major.isdigit() and minor.isdigit()):
            fail("{}: min_compute_capability is {}. Write it as a string such as \"8.0\".".format(name, repr(min_compute_capability)))
    if not gpus and (gpu_memory_mb or min_compute_capability):
        fail("{}: gpus is 0, so gpu_memory_mb and min_compute_capability have no meaning. Remove them, or set gpus = 1.".format(name))

def gpu_test(name, executable, gpus = 1, gpu_memory_mb = None, min_compute_capability = None, tags = None, target_compatible_with = None, **kwargs):
    """Runs an executable as a test, on GPUs that are leased for it.

    Args:
      name: the test's name.
      executable: the program to run. It is built even where the test is skipped.
      gpus: how many GPUs it needs. With 0 it runs on every machine and sees no GPU.
      gpu_memory_mb: the memory that it needs on each GPU, in MiB. Left out, it counts as 2048.
      min_compute_capability: the oldest GPU that it runs on, such as `"8.0"`.
      tags: as for any test. `gpu`, and with several GPUs `multi-gpu`, are added.
        `exclusive` also keeps the tests of other Bazel servers off its GPUs.
      target_compatible_with: as for any target.
      **kwargs: the attributes that all tests have, such as `args`, `data`, `env`, `size` and `shard_count`.
    """
    _check(name, gpus, gpu_memory_mb, min_compute_capability)
    tags = tags or []
    tags = tags + [tag for tag in ["gpu", "multi-gpu"][:gpus] if tag not in tags]
    (_gpu_test if gpus else _cpu_test)(
        name = name,
        executable = executable,
        gpus = gpus,
        gpu_memory_mb = gpu_memory_mb,
        min_compute_capability = min_compute_capability,
        tags = tags,
        target_compatible_with = (target_compatible_with or []) + ([Label("//cuda/platforms:gpu_tests_run")] if gpus else []),
        **kwargs
    )

_TEST_ONLY = [
    "args",
    "env",
    "env_inherit",
    "exec_properties",
    "flaky",
    "gpu_memory_mb",
    "gpus",
    "local",
    "min_compute_capability",
    "shard_count",
    "size",
    "timeout",
]
_BOTH = ["compatible_with", "data", "deprecation", "restricted_to", "tags", "target_compatible_with", "toolchains", "visibility"]

def split_test_attrs(attrs):
    """Divides the attributes of a test macro between its `gpu_test` and its executable.

    Args:
      attrs: the macro's keyword arguments.

    Returns:
      The test's attributes, and the executable's.
    """
    test = {key: value for key, value in attrs.items() if key in _TEST_ONLY + _BOTH}
    executable = {key: value for key, value in attrs.items() if key not in _TEST_ONLY}
    return test, executable | {"testonly": True}
