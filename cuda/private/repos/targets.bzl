"""Small rules that generated repositories use."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:py_info.bzl", "PyInfo")

def _unavailable_impl(ctx):
    fail("\n\n" + ctx.attr.message + "\n")

unavailable = rule(
    implementation = _unavailable_impl,
    doc = "Stands for something that this machine or lock lacks. Only a build that needs it fails.",
    attrs = {"message": attr.string(mandatory = True, doc = "What is wrong, and how to mend it.")},
    provides = [CcInfo, PyInfo],
)

def _program_impl(ctx):
    return [DefaultInfo(files = depset([ctx.file.executable]), runfiles = ctx.runfiles(ctx.files.data))]

program = rule(
    implementation = _program_impl,
    doc = "A prebuilt program that must stay beside its other files.",
    attrs = {
        "data": attr.label_list(allow_files = True, doc = "The program and all that it loads."),
        "executable": attr.label(mandatory = True, allow_single_file = True, doc = "The file to run."),
    },
)
