"""Small helpers that several rules share."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_python//python:py_info.bzl", "PyInfo")
load(":cuda_toolchain.bzl", "CUDA_TOOLCHAIN")
load(":platform.bzl", "find_platform")

TOOLCHAINS = use_cc_toolchain() + [CUDA_TOOLCHAIN]

def configure_cc(ctx):
    """Returns the C++ toolchain, as `toolchain`, the target's `features` in it, and its `platform`."""
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    return struct(toolchain = toolchain, features = features, platform = find_platform(ctx, toolchain, features))

def providers_of(provider, targets):
    """Returns `provider` from each of the targets that has it."""
    return [target[provider] for target in targets if provider in target]

def shared_libraries(linker_inputs):
    """Returns the libraries among `linker_inputs` that are needed at run time."""
    return [
        library.dynamic_library
        for linker_input in linker_inputs
        for library in linker_input.libraries
        if library.dynamic_library and not (library.static_library or library.pic_static_library)
    ]

def merge_runfiles(ctx, targets, files = []):
    """Returns runfiles with `files` and the runfiles of `targets`."""
    return ctx.runfiles(files).merge_all([target[DefaultInfo].default_runfiles for target in targets])

def merge_py_info(infos, sources = [], imports = []):
    """Returns a `PyInfo` with `sources`, `imports`, and those of `infos`."""
    return PyInfo(
        imports = depset(imports, transitive = [info.imports for info in infos]),
        transitive_sources = depset(sources, transitive = [info.transitive_sources for info in infos]),
        uses_shared_libraries = True,
    )

def expand_options(ctx, attribute):
    """Expands an attribute as `cc_library` does: locations, Make variables, then shell words.

    Args:
      ctx: the rule context.
      attribute: the name of a string list attribute.

    Returns:
      A list of strings.
    """
    words = []
    for option in getattr(ctx.attr, attribute):
        if "$" in option:
            option = ctx.expand_location(option, ctx.attr.additional_inputs)
            option = ctx.expand_make_variables(attribute, option, {})
        words.extend(ctx.tokenize(option))
    return words

def target_runfiles(ctx, deps, files = []):
    """Returns the runfiles of a target that has `data`: those, its dependencies' and `files`."""
    return merge_runfiles(ctx, deps + ctx.attr.data, files + ctx.files.data)

def instrumented_files(ctx, compiled):
    """Returns the provider that tells `bazel coverage` of a target's sources and gcov's notes on them."""
    return coverage_common.instrumented_files_info(
        ctx,
        source_attributes = ["srcs", "hdrs"],
        dependency_attributes = ["deps", "implementation_deps", "data"],
        metadata_files = compiled.coverage_notes,
    )
