"""Set-up for a workspace that uses WORKSPACE. It takes the same settings as the module extension.

```starlark
load("@rules_cudaext//cuda:repositories.bzl", "cuda_configure")

cuda_configure(
    python = {"requirements": "//:requirements.lock"},
    toolkits = [{"version": "13.0"}],
)

load("@cuda_plan//:repositories.bzl", "cuda_repositories")

cuda_repositories()
```
"""

load("//cuda/private/repos:gpu.bzl", "gpu_presence")
load("//cuda/private/repos:repository.bzl", "cudaext_plan", "encode_request")
load("//cuda/private/repos:tools.bzl", "cudaext_tools")

def _with_labels(tag):
    if tag == None:
        return None
    return tag | {
        # A label that names no repository is one of the main workspace, not of ours.
        name: Label(value if value.startswith("@") else "@//" + value.removeprefix("//"))
        for name, value in tag.items()
        if name in ("interpreter_target", "lock", "pip_hub", "requirements")
    }

def cuda_configure(name = "cuda_plan", toolkits = [], python = None, compiler = None, headers = [], go_sdk = ""):
    """Declares the repository whose `cuda_repositories()` declares `@cuda` and `@cuda_python`.

    There are two steps because a macro cannot read the locks.

    Args:
      name: that repository's name.
      toolkits: a list of dicts, each with the attributes of a `cuda.toolkit` tag.
      python: a dict with the attributes of `cuda.python`; `{}` for the shipped environment.
      compiler: a dict with the attributes of `cuda.compiler`; `{}` for one that suits the toolkit.
      headers: a list of dicts, each with the attributes of a `cuda.headers` tag.
      go_sdk: a file at the root of the Go SDK that builds our programs; by default, `go` on PATH does.
    """
    cudaext_tools(name = "cudaext_tools", go_sdk = go_sdk)
    gpu_presence(name = "cudaext_gpu")
    native.register_toolchains(str(Label("//cuda/platforms:all")))
    cudaext_plan(name = name, **encode_request(
        "WORKSPACE",
        [_with_labels(tag) for tag in toolkits],
        _with_labels(python),
        _with_labels(compiler),
        [_with_labels({"include": "include"} | tag) for tag in headers],
    ))
