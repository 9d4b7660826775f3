"""What the rules declare and refuse, without compiling anything."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("@rules_cc//cc:defs.bzl", "cc_library")
load("//cuda:defs.bzl", "cuda_binary", "cuda_library", "if_cuda", "python_extension")
load("//cuda/private/rules:cuda_dependency.bzl", "cuda_dependency")  # buildifier: disable=bzl-visibility

def _refusal_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, ctx.attr.message)
    return analysistest.end(env)

_refusal_test = analysistest.make(_refusal_impl, expect_failure = True, attrs = {"message": attr.string()})

def _actions_impl(ctx):
    env = analysistest.begin(ctx)
    actions = analysistest.target_actions(env)
    for mnemonic, count in ctx.attr.counts.items():
        asserts.equals(env, int(count), len([a for a in actions if a.mnemonic == mnemonic]), mnemonic)
    for mnemonic, wanted in ctx.attr.has.items():
        for action in [a for a in actions if a.mnemonic == mnemonic] or fail("no %s action" % mnemonic):
            words = action.argv + [f.basename for f in action.inputs.to_list()]
            for word in wanted:
                absent = word.startswith("!")
                asserts.equals(env, not absent, word.removeprefix("!") in words, "%s: %s" % (mnemonic, word))
    for action in [a for a in actions if a.mnemonic == "CppLink"] if ctx.attr.link_order else []:
        linked = [name for word in action.argv for name in ctx.attr.link_order if name in word]
        asserts.equals(env, ctx.attr.link_order, linked, "link order")
    return analysistest.end(env)

_ACTIONS_ATTRS = {
    "counts": attr.string_dict(doc = "How many actions have each mnemonic."),
    "has": attr.string_list_dict(doc = "Arguments and inputs' names of each action with the mnemonic; `!` for one that it must not have."),
    "link_order": attr.string_list(doc = "Parts of the linker's arguments, in the order in which they must come."),
}
_actions_test = analysistest.make(_actions_impl, attrs = _ACTIONS_ATTRS)
_disabled_test = analysistest.make(_actions_impl, attrs = _ACTIONS_ATTRS, config_settings = {str(Label("//cuda:enable")): False})

def rules_test_suite(name):
    """Declares the tests and the targets that they look at.

    Args:
      name: the suite's name.
    """
    tests = []

    def case(name, test, rule, target, **expected):
        rule(name = name + "_subject", tags = ["manual"], **target)
        test(name = name + "_test", size = "small", target_under_test = name + "_subject", **expected)
        tests.append(name + "_test")

    cuda_dependency(name = "demanding", cuda_copts = ["-DFROM_DEPENDENCY"], cxx_standard = 20, module_name_macro = "NAME")
    cuda_dependency(name = "old_strings", string_abi = 0)
    cc_library(name = "between", deps = [":demanding"])
    cc_library(name = "sibling", srcs = ["a.cpp"], tags = ["manual"])
    cuda_library(name = "lower", srcs = ["lower.cu"], tags = ["manual"])
    cuda_library(name = "upper", srcs = ["upper.cu"], deps = [":lower"], tags = ["manual"])
    cuda_library(name = "hiding", implementation_deps = [":demanding"])
    cuda_library(name = "only_sm_90", srcs = ["k.cu"], archs = ["sm_90"], rdc = True, tags = ["manual"])

    case(
        "steps",
        _actions_test,
        cuda_library,
        dict(srcs = ["k.cu", "h.h"], archs = ["8.0", "9.0+PTX"]),
        counts = {"CudaAssemble": "1", "CudaDevice": "2", "CudaFrontend": "1", "CudaHost": "1", "CudaPreprocess": "3", "CudaPtxas": "2"},
        has = {
            "CudaAssemble": ["--archs=sm_80,compute_90,sm_90", "k.cu", "h.h"],
            "CudaDevice": ["cicc", "!k.cu", "!h.h", "!cuda_runtime.h"],
            "CudaHost": ["host_runtime.h", "!k.cu", "!h.h", "!device_vector.h"],
        },
    )
    case(
        "single_step",
        _actions_test,
        cuda_library,
        dict(srcs = ["k.cu"], features = ["cuda_single_step"]),
        counts = {"CudaAssemble": "0", "CudaDevice": "0"},
    )
    case(
        "device_code_files",
        _actions_test,
        cuda_library,
        dict(srcs = ["k.cu"], archs = ["sm_80", "compute_90"]),
        counts = {"CudaCompile": "4"},
    )
    case(
        "flags_pass_through_cc_library",
        _actions_test,
        cuda_library,
        dict(srcs = ["k.cu"], deps = [":between"]),
        has = {"CudaPreprocess": ["--copt=-DFROM_DEPENDENCY", "--standard=20"]},
    )
    case(
        "flags_stop_at_implementation_deps",
        _actions_test,
        cuda_library,
        dict(srcs = ["k.cu"], deps = [":hiding"]),
        has = {"CudaPreprocess": ["!--copt=-DFROM_DEPENDENCY", "--standard=0"]},
    )
    case(
        "module_name_macro",
        _actions_test,
        python_extension,
        dict(srcs = ["a.cpp"], module_name = "pkg._C", deps = [":demanding"]),
        has = {"CudaCxxCompile": ["--define=NAME=_C"]},
    )
    case(
        "static_runtime",
        _actions_test,
        cuda_binary,
        dict(srcs = ["k.cu"]),
        counts = {"CudaDeviceLink": "0"},
        has = {"CppLink": ["libcudart_static.a"]},
    )
    case(
        "link_order",
        _actions_test,
        cuda_binary,
        dict(srcs = ["a.cpp"], deps = [":lower", ":upper"]),
        counts = {"CppLink": "1"},
        link_order = ["upper.", "lower.", "libcudart_static.a"],
    )
    case(
        "shared_runtime",
        _actions_test,
        cuda_binary,
        dict(srcs = ["k.cu"], cudart = "shared", deps = [":hiding"]),
        has = {"CppLink": ["!libcudart_static.a"]},
    )
    case(
        "cpu_only",
        _disabled_test,
        cuda_binary,
        dict(srcs = ["a.cpp"] + if_cuda(["k.cu"])),
        counts = {"CppCompile": "1", "CudaAssemble": "0"},
        has = {"CppLink": ["!libcudart_static.a"]},
    )
    case(
        "unknown_architecture",
        _refusal_test,
        cuda_library,
        dict(srcs = ["k.cu"], archs = ["sm_35"]),
        message = 'asks for the architecture "sm_35", which CUDA',
    )
    case(
        "other_string_abi",
        _refusal_test,
        cuda_binary,
        dict(srcs = ["a.cpp"], deps = [":old_strings", ":sibling"]),
        message = "sibling is compiled with string ABI 1",
    )
    case(
        "rdc_architectures",
        _refusal_test,
        cuda_binary,
        dict(srcs = ["k.cu"], archs = ["sm_80"], rdc = True, deps = [":only_sm_90"]),
        message = "only_sm_90 has none for sm_80",
    )
    case(
        "module_outside_package",
        _refusal_test,
        python_extension,
        dict(srcs = ["a.cpp"], imports = [".."], module_name = "other._C"),
        message = "would be at //tests/other/, outside this package",
    )
    native.test_suite(name = name, tests = tests)
