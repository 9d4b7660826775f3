"""The repository rule behind every toolkit, compiler and Python repository. `cudaext` writes their files."""

load(":tools.bzl", "cudaext_file")

_REPORT = "report.json"

# Each round fetches one more level of a package's requirements.
_ROUNDS = 100

def _run_cudaext(ctx, request, files, spec = None, fetched = {}):
    """Runs `cudaext repository`, and returns its report.

    Args:
      ctx: a repository_ctx or a module_ctx.
      request: the tags, as JSON. A file in it stands as its label.
      files: the labels of those files.
      spec: what to generate, as JSON; None to list the repositories.
      fetched: the path of each label that an earlier report asked for.

    Returns:
      The report, as a dict.
    """
    cudaext = ctx.path(cudaext_file(ctx))
    ctx.watch(cudaext)
    for label in files:
        ctx.watch(label)
        request = request.replace(json.encode(str(label)), json.encode(str(ctx.path(label))))
    if spec:
        request = json.encode(json.decode(request) | {"fetched": fetched, "workspace": str(ctx.workspace_root)})

    # What it prints is its progress. The report, and any error, come in a file.
    result = ctx.execute([cudaext, "repository", ctx.path(_REPORT), request] + ([spec] if spec else []), timeout = 4 * 3600, quiet = False)
    if result.return_code:
        fail("%s failed with status %d. If it is from CUDAEXT_PREBUILT, use the programs of this release.\n%s" % (cudaext, result.return_code, result.stderr))
    report = json.decode(ctx.read(_REPORT, watch = "no"))
    if "error" in report:
        fail("\n\n" + report["error"] + "\n")
    for name in report.get("variables", []):
        ctx.getenv(name)
    return report

def _cudaext_repository_impl(ctx):
    spec, fetched, report = json.decode(ctx.attr.spec), {}, {}
    for _ in range(_ROUNDS):
        ctx.report_progress("Setting up the %s %s" % (spec["kind"], spec["part"]))
        report = _run_cudaext(ctx, ctx.attr.request, ctx.attr.files, ctx.attr.spec, fetched)
        if "downloads" not in report and "fetch" not in report:
            break
        for download in report.get("downloads", []):
            ctx.download_and_extract(download["urls"], output = download["output"], sha256 = download["sha256"])
        for label in report.get("fetch", []):
            ctx.watch(Label(label))
            fetched[label] = str(ctx.path(Label(label)))
    ctx.delete(_REPORT)

    # Bazel refuses to watch what is inside the repository itself.
    for path in report.get("paths", []):
        if not path.startswith(str(ctx.path(".")) + "/"):
            ctx.watch(path)
    for folder in report.get("folders", []):
        ctx.watch(folder)
        if ctx.path(folder).is_dir:
            ctx.path(folder).readdir(watch = "yes")
    for warning in report.get("warnings", []):
        print("\n\nWARNING: " + warning + "\n")  # buildifier: disable=print

_REQUEST_ATTRS = {
    "files": attr.label_list(allow_files = True, doc = "The files that the request names."),
    "request": attr.string(mandatory = True, doc = "The tags, as JSON."),
}

cudaext_repository = repository_rule(
    implementation = _cudaext_repository_impl,
    doc = "One of the repositories that `cudaext repository` lists.",
    attrs = _REQUEST_ATTRS | {"spec": attr.string(mandatory = True, doc = "Which repository this is, as JSON.")},
)

def plan(ctx, request, files):
    """Gives the attributes of each `cudaext_repository` that a request needs.

    Args:
      ctx: a repository_ctx or a module_ctx.
      request: the tags, as JSON.
      files: the labels of the files in it.

    Returns:
      A list of dicts.
    """
    return [
        {"files": [str(label) for label in files], "name": name, "request": request, "spec": json.encode(spec)}
        for name, spec in _run_cudaext(ctx, request, files)["repositories"].items()
    ]

_REPOSITORIES = """\
load("{}", "cudaext_repository")

def cuda_repositories():
    for attributes in {}:
        cudaext_repository(**attributes)
    native.register_toolchains("@cuda//:all")
"""

def _cudaext_plan_impl(ctx):
    ctx.file("BUILD.bazel")
    ctx.file("repositories.bzl", _REPOSITORIES.format(Label(":repository.bzl"), repr(plan(ctx, ctx.attr.request, ctx.attr.files))))

cudaext_plan = repository_rule(
    implementation = _cudaext_plan_impl,
    doc = "Does for WORKSPACE what the module extension does for Bzlmod.",
    attrs = _REQUEST_ATTRS,
)

def encode_request(file, toolkits, python, compiler, headers):
    """Turns tags into the arguments of `plan`.

    Args:
      file: the name of the file that has the tags, for messages.
      toolkits: a list of dicts, each with the attributes of one tag.
      python: such a dict, or None.
      compiler: such a dict, or None.
      headers: a list of such dicts.

    Returns:
      A dict with `request` and `files`.
    """
    files = {}

    def encode(tag):
        if tag == None:
            return None
        files.update({value: None for value in tag.values() if type(value) == "Label"})
        return {name: str(value) if type(value) == "Label" else value for name, value in tag.items()}

    request = json.encode({
        "compiler": encode(compiler),
        "file": file,
        "headers": [encode(tag) for tag in headers],
        "python": encode(python),
        "toolkits": [encode(tag) for tag in toolkits],
    })
    return {"files": files.keys(), "request": request}
