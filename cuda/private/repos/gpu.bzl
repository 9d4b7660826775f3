"""The repository that says whether this machine has an NVIDIA GPU."""

load(":tools.bzl", "cudaext_file")

_BUILD = """\
alias(
    name = "constraint",
    actual = "{}",
    visibility = ["//visibility:public"],
)
"""

def _gpu_presence_impl(ctx):
    cudaext = cudaext_file(ctx)
    ctx.watch(cudaext)
    ctx.getenv("CUDAEXT_MACHINE_ROOT")
    result = ctx.execute([ctx.path(cudaext), "gpu-presence"])
    if result.return_code:
        fail(result.stderr)
    answer = json.decode(result.stdout)

    # Bazel runs this rule again when a watched folder gains or loses an entry.
    for name in answer["watch"]:
        folder = ctx.path(name)
        if folder.is_dir:
            folder.readdir(watch = "yes")
        else:
            ctx.watch(folder)
    ctx.file("BUILD.bazel", _BUILD.format(Label("//cuda/platforms:always" if answer["present"] else "//cuda/platforms:an_nvidia_gpu_on_this_machine")))

gpu_presence = repository_rule(
    implementation = _gpu_presence_impl,
    doc = "Provides `:constraint`, which every platform meets if this machine has an NVIDIA GPU, working or not, and none meets otherwise.",
    local = True,
)
