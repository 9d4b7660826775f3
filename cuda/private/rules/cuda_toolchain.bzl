"""The toolchain that a toolkit's repository declares."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

TOOLCHAIN_TYPE = Label("//cuda:toolchain_type")

# Optional, so that `--//cuda:enable=false` needs no toolkit.
CUDA_TOOLCHAIN = config_common.toolchain_type(TOOLCHAIN_TYPE, mandatory = False)

def _stub_headers(headers):
    """The few headers that a launch stub includes: those in crt/ and beside that folder."""
    crt = [f.dirname for f in headers if f.path.endswith("/crt/host_runtime.h")]
    folders = crt + [folder.removesuffix("/crt") for folder in crt]
    return [f for f in headers if f.dirname in folders]

def _cuda_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(
        archs = ctx.attr.archs,
        compiler_files = depset([ctx.file.nvcc], transitive = [ctx.attr.compiler_files[DefaultInfo].files]),
        cudadevrt = ctx.attr.cudadevrt[CcInfo],
        cudart_shared = ctx.attr.cudart_shared[CcInfo],
        cudart_static = ctx.attr.cudart_static[CcInfo],
        facts = ctx.file.facts,
        headers = ctx.attr.headers[DefaultInfo].files,
        nvcc = ctx.file.nvcc,
        sanitizer = ctx.attr.sanitizer,
        split = ctx.attr.split,
        stub_headers = depset(_stub_headers(ctx.files.headers)),
        version = ctx.attr.version,
    )]

cuda_toolchain = rule(
    implementation = _cuda_toolchain_impl,
    doc = "Describes one CUDA toolkit. The repository rules write these targets.",
    attrs = {
        "archs": attr.string_list_dict(mandatory = True, doc = "Each accepted spelling of architectures, with the sm_X and compute_X that it means. The empty key is the default."),
        "compiler_files": attr.label(mandatory = True, doc = "All that nvcc runs or reads, headers aside."),
        "cudadevrt": attr.label(mandatory = True, providers = [CcInfo], doc = "The device runtime."),
        "cudart_shared": attr.label(mandatory = True, providers = [CcInfo], doc = "The shared runtime."),
        "cudart_static": attr.label(mandatory = True, providers = [CcInfo], doc = "The static runtime."),
        "facts": attr.label(mandatory = True, allow_single_file = True, doc = "What probing the toolkit found."),
        "headers": attr.label(mandatory = True, doc = "The headers that nvcc finds by itself."),
        "nvcc": attr.label(mandatory = True, allow_single_file = True, doc = "The compiler driver."),
        "sanitizer": attr.label(doc = "compute-sanitizer, where the toolkit has it."),
        "split": attr.bool(doc = "Whether nvcc's plan can be run as separate actions."),
        "version": attr.string(mandatory = True, doc = "nvcc's version, such as 13.0.88."),
    },
)
