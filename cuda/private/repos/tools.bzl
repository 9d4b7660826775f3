"""The repository that holds this project's own programs."""

# Actions and `bazel run` use ordinary go_binary targets, which Bazel builds for the right platform.
_GO_BINARIES = {
    "builder": Label("//cmd/builder"),
    "gazelle": Label("//gazelle_ext/cmd/gazelle"),
}

# One line for each of our own packages: its folder, then its files.
_SOURCES = """{{if and .Module .Module.Main}}{{.Dir}}\
{{range .GoFiles}}\t{{.}}{{end}}{{range .EmbedFiles}}\t{{.}}{{end}}{{end}}"""

def _go(ctx, *args):
    sdk = ctx.path(Label(ctx.attr.go_sdk)).dirname
    go = sdk.get_child("bin", "go.exe" if ctx.os.name.startswith("windows") else "go")
    result = ctx.execute(
        [go] + list(args),
        # The user's settings for module proxies and caches apply; those that change the build do not.
        environment = {
            "CGO_ENABLED": "0",
            "GOARCH": "",
            "GOFLAGS": "-buildvcs=false",
            "GOOS": "",
            "GOROOT": "",
            "GOWORK": "off",
        },
        working_directory = str(ctx.path(Label("//:go.mod")).dirname),
        timeout = 1800,
    )
    if result.return_code:
        fail("cannot build cudaext with {}:\n{}To use released binaries instead, pass --repo_env=CUDAEXT_PREBUILT=DIR.".format(go, result.stderr))
    return result.stdout

def _build_cudaext(ctx):
    ctx.report_progress("Building cudaext")
    ctx.watch(Label("//:go.mod"))
    for line in _go(ctx, "list", "-deps", "-f", _SOURCES, "./cmd/cudaext").splitlines():
        fields = line.split("\t")
        folder = ctx.path(fields[0])
        folder.readdir(watch = "yes")
        for name in fields[1:]:
            ctx.watch(folder.get_child(name))
    _go(ctx, "build", "-ldflags=-s -w", "-o", ctx.path("cudaext"), "./cmd/cudaext")

def _link_prebuilt(ctx, folder):
    """Links the programs that folder holds, and returns their names."""
    found = []
    for name in ["cudaext"] + _GO_BINARIES.keys():
        program = ctx.workspace_root.get_child(folder, name)
        ctx.watch(program)
        if program.exists:
            ctx.symlink(program, name)
            found.append(name)
    if not found:
        fail("CUDAEXT_PREBUILT is {}, which holds none of cudaext, builder and gazelle. Name the folder that does, or unset it to build them with Go.".format(folder))
    return found

def _cudaext_tools_impl(ctx):
    folder = ctx.getenv("CUDAEXT_PREBUILT")
    files = _link_prebuilt(ctx, folder) if folder else []
    if "cudaext" not in files:
        _build_cudaext(ctx)
        files.append("cudaext")
    ctx.file("BUILD.bazel", "\n".join(["exports_files({})".format(files)] + [
        'alias(name = "{}", actual = "{}", visibility = ["//visibility:public"])'.format(name, target)
        for name, target in _GO_BINARIES.items()
        if name not in files
    ]) + "\n")

cudaext_tools = repository_rule(
    implementation = _cudaext_tools_impl,
    doc = """Provides `:cudaext` as a file, for repository rules, and the executables `:builder` and `:gazelle`.

Each is taken from the folder in the environment variable `CUDAEXT_PREBUILT` if it is there, and is
built with the Go SDK otherwise.""",
    attrs = {
        # A string, because Bazel fetches the repositories of label attributes before they are used.
        "go_sdk": attr.string(
            doc = "The label of a file at the root of a Go SDK that runs on this machine.",
            default = "@go_sdk//:ROOT",
        ),
    },
)
