"""A kind of build setting that bazel_skylib lacks."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")

def _repeatable_flag_impl(ctx):
    return [BuildSettingInfo(value = ctx.build_setting_value)]

repeatable_flag = rule(
    implementation = _repeatable_flag_impl,
    # A plain list flag splits its value at commas, which compiler options contain.
    build_setting = config.string_list(flag = True, repeatable = True),
    doc = "A list flag that grows by one item each time it is given.",
)
