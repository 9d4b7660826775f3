"""Python tests: pytest on leased GPUs, or a test that extension modules import."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_python//python:py_binary.bzl", "py_binary")
load("//cuda/private:providers.bzl", "PythonExtensionInfo")
load(":gpu_test.bzl", "gpu_test", "split_test_attrs")

def _py_test_main_impl(ctx):
    if ctx.attr.modules:
        modules = [module[PythonExtensionInfo] for module in ctx.attr.modules]
        template = ctx.file._import_main
        work = [{"file": m.file.short_path, "kind": m.kind, "name": m.module_name, "preload": m.preload + ctx.attr.import_first} for m in modules]
    else:
        template = ctx.file._pytest_main
        work = [f.short_path for f in ctx.files.srcs if f.basename not in ("__init__.py", "conftest.py")]

    # Encoded twice, it is a Python string that holds JSON. `depth` leads to the repository's root.
    text = json.encode(json.encode({"depth": paths.join(ctx.label.package, ctx.label.name).count("/"), "work": work}))
    ctx.actions.expand_template(template = template, output = ctx.outputs.out, substitutions = {'"%CONFIG%"': text})

# The runner is written into the user's package. As a file of this repository it would put our
# `cuda` folder on the import path, in the way of NVIDIA's `cuda` package.
_py_test_main = rule(
    implementation = _py_test_main_impl,
    attrs = {
        "import_first": attr.string_list(),
        "modules": attr.label_list(providers = [PythonExtensionInfo]),
        "out": attr.output(),
        "srcs": attr.label_list(allow_files = [".py"]),
        "_import_main": attr.label(allow_single_file = True, default = Label("//cuda/private/pytest:import_main.py")),
        "_pytest_main": attr.label(allow_single_file = True, default = Label("//cuda/private/pytest:pytest_main.py")),
    },
)

def cuda_py_test(name, srcs = [], modules = [], import_first = [], deps = [], main = None, legacy_create_init = False, **kwargs):
    """Runs pytest on leased GPUs, or checks that extensions import.

    The program is the `py_binary` `<name>_bin`, which is built even where the test is skipped.
    The test fails if no case is found or if every case is skipped.

    Args:
      name: the test's name.
      srcs: the files that pytest collects, and any `conftest.py`.
      modules: in place of `srcs`, `python_extension` targets. Each is imported in a process of
        its own, and must come from the file that was built.
      import_first: packages of `deps` to import before each of `modules`. A module and a package
        that import each other can be loaded only in that order.
      deps: Python libraries and extensions. pytest is implied.
      main: the one file of `srcs` to collect, if not all.
      legacy_create_init: as for `py_test`, but off: an empty `__init__.py` hides a namespace package.
      **kwargs: `gpus`, `gpu_memory_mb`, `min_compute_capability`, and the attributes of `py_test`.
        `args` go to pytest.
    """
    if bool(srcs) == bool(modules):
        fail("{}: give either srcs, the files with pytest cases, or modules, the extensions to import.".format(name))
    test, binary = split_test_attrs(kwargs)
    runner = name + "_main.py"
    _py_test_main(
        name = name + "_main",
        srcs = [main] if main else srcs,
        modules = modules,
        import_first = import_first,
        out = runner,
        tags = ["manual"],
        target_compatible_with = kwargs.get("target_compatible_with"),
        testonly = True,
        visibility = ["//visibility:private"],
    )
    py_binary(
        name = name + "_bin",
        srcs = srcs + [runner],
        main = runner,
        deps = deps + (modules or [Label("//cuda/private/pytest")]),
        legacy_create_init = legacy_create_init,
        **binary
    )
    gpu_test(name = name, executable = name + "_bin", **test)
