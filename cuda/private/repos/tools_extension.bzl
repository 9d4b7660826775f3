"""Declares @cudaext_tools under Bzlmod."""

load("@go_host_compatible_sdk_label//:defs.bzl", "HOST_COMPATIBLE_SDK")
load(":tools.bzl", "cudaext_tools")

def _tools_impl(ctx):
    cudaext_tools(
        name = "cudaext_tools",
        builder = str(Label("//cmd/builder")),
        go_sdk = str(HOST_COMPATIBLE_SDK.same_package_label("ROOT")),
    )
    return ctx.extension_metadata(reproducible = True)

tools = module_extension(implementation = _tools_impl)
