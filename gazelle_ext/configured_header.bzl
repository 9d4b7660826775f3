"""The rule that Gazelle writes for CMake's `configure_file`."""

def _configured_header_impl(ctx):
    # Bazel replaces in this order, and a key may be the start of a longer one.
    keys = sorted(ctx.attr.substitutions, key = len, reverse = True)
    ctx.actions.expand_template(
        template = ctx.file.template,
        output = ctx.outputs.out,
        substitutions = {key: ctx.attr.substitutions[key] for key in keys},
    )

configured_header = rule(
    implementation = _configured_header_impl,
    doc = "Writes a file from a template by replacing text.",
    attrs = {
        "out": attr.output(mandatory = True, doc = "The file to write."),
        "substitutions": attr.string_dict(doc = "What to replace, and with what. Longer keys go first."),
        "template": attr.label(mandatory = True, allow_single_file = True, doc = "The file to read."),
    },
)
