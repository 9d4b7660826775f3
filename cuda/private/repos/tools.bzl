"""The repositories that hold this project's own programs."""

_PACKAGES = {
    "builder": "./cmd/builder",
    "cudaext": "./cmd/cudaext",
    "gazelle": "./gazelle_ext/cmd/gazelle",
}

# One line for each of our own packages: its folder, then its files.
_SOURCES = """{{if and .Module .Module.Main}}{{.Dir}}\
{{range .GoFiles}}\t{{.}}{{end}}{{range .EmbedFiles}}\t{{.}}{{end}}{{end}}"""

_ALIAS = 'alias(name = "{}", actual = "{}", visibility = ["//visibility:public"])\n'

_REMEDY = "To use released programs instead, pass --repo_env=CUDAEXT_PREBUILT=DIR."

def _file(ctx, name):
    return name + ".exe" if ctx.os.name.startswith("windows") else name

def cudaext_file(ctx):
    """Returns the label of the file `cudaext`, for a repository rule or a module extension to run."""
    return Label("@cudaext_tools//:" + _file(ctx, "cudaext"))

def _go(ctx, *args):
    if ctx.attr.go_sdk:
        sdk = ctx.path(Label(ctx.attr.go_sdk)).dirname
        go = sdk.get_child("bin", _file(ctx, "go"))
    else:
        go = ctx.which("go") or fail("rules_cudaext builds its programs with Go, and `go` is not on PATH. " + _REMEDY)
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
        fail("cannot build the programs of rules_cudaext with {}:\n{}{}".format(go, result.stderr, _REMEDY))
    return result.stdout

def _build(ctx, name):
    ctx.report_progress("Building " + name)
    ctx.watch(Label("//:go.mod"))
    for line in _go(ctx, "list", "-deps", "-f", _SOURCES, _PACKAGES[name]).splitlines():
        fields = line.split("\t")
        folder = ctx.path(fields[0])
        folder.readdir(watch = "yes")
        for source in fields[1:]:
            ctx.watch(folder.get_child(source))
    _go(ctx, "build", "-ldflags=-s -w", "-o", ctx.path(_file(ctx, name)), _PACKAGES[name])

def _copy_prebuilt(ctx, name):
    """Copies the program from CUDAEXT_PREBUILT, and returns whether it is there."""
    setting = ctx.getenv("CUDAEXT_PREBUILT")
    if not setting:
        return False
    folder = ctx.workspace_root.get_child(setting)
    program = folder.get_child(_file(ctx, name))
    ctx.watch(program)
    if program.exists:
        # A link would dangle in the sandbox if the folder is under /tmp.
        ctx.file(_file(ctx, name), ctx.read(program), legacy_utf8 = False)
    elif not any([folder.get_child(_file(ctx, other)).exists for other in _PACKAGES]):
        fail("CUDAEXT_PREBUILT is {}, which holds none of builder, cudaext and gazelle. Name the folder that does, or unset it to build them with Go.".format(setting))
    return program.exists

def _programs_impl(ctx):
    lines = []
    for name, target in ctx.attr.programs.items():
        if not _copy_prebuilt(ctx, name):
            if target:
                lines.append(_ALIAS.format(name, target))
                continue
            _build(ctx, name)
        lines.append('exports_files(["{}"])\n'.format(_file(ctx, name)))
        if _file(ctx, name) != name:
            lines.append(_ALIAS.format(name, _file(ctx, name)))
    ctx.file("BUILD.bazel", "".join(lines))

_programs = repository_rule(
    implementation = _programs_impl,
    # Strings, because Bazel fetches the repositories of label attributes before they are used.
    attrs = {
        "go_sdk": attr.string(),
        "programs": attr.string_dict(doc = "For each program, the target that builds it, or nothing to build it here."),
    },
)

def cudaext_tools(name, go_sdk = "", builder = ""):
    """Declares @cudaext_tools, with `:cudaext` and `:builder`, and @cudaext_gazelle, with `:gazelle`.

    A program is taken from the folder in the environment variable CUDAEXT_PREBUILT if it is there,
    and is built otherwise.

    Args:
        name: "cudaext_tools".
        go_sdk: the label of a file at the root of a Go SDK for this machine. By default, `go` on PATH.
        builder: the label of the builder's go_binary, which Bazel can build for any execution
            platform. By default the builder is built for this machine, with no need of rules_go.
    """
    _programs(name = name, go_sdk = go_sdk, programs = {"builder": builder, "cudaext": ""})

    # Apart, so that builds do not wait for it. It runs only on this machine, and `go build` reuses
    # what it compiled for cudaext, where rules_go would compile the standard library once more.
    _programs(name = "cudaext_gazelle", go_sdk = go_sdk, programs = {"gazelle": ""})
