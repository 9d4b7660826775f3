"""Runs the portability rules on a target's sources, as a validation action."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("//cuda/private:providers.bzl", "CudaInfo")
load(":builder.bzl", "run_builder")

PORTABILITY_ATTRS = {
    "_portability": attr.label(default = Label("//cuda:portability")),
    "_portability_windows": attr.label(default = Label("@platforms//os:windows")),
}

def validate_portability(ctx, sources, deps):
    """Checks a target's files, alone and against those of its dependencies.

    Args:
      ctx: the context of a rule with BUILDER_ATTRS and PORTABILITY_ATTRS.
      sources: the target's sources and headers.
      deps: its direct dependencies.

    Returns:
      The files for the `_validation` output group.
    """
    level = ctx.attr._portability[BuildSettingInfo].value
    if level == "off":
        return []
    if level == "warn" and ctx.target_platform_has_constraint(ctx.attr._portability_windows[platform_common.ConstraintValueInfo]):
        level = "windows"
    report = ctx.actions.declare_file("_objs/%s/portability.txt" % ctx.label.name)
    below = [dep[CudaInfo].sources for dep in deps if CudaInfo in dep]
    args = ctx.actions.args()
    args.add(level, format = "--level=%s")
    args.add(report, format = "--out=%s")
    args.add_all(sources, format_each = "--source=%s")
    for index, files in enumerate(below):
        args.add_all(files, format_each = "--dependency=%d=%%s" % index)
    run_builder(
        ctx,
        "portability",
        args,
        depset(sources, transitive = below),
        [report],
        "CudaPortability",
        progress_message = "Checking the portability of %{label}",
    )
    return [report]
