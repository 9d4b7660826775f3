"""What the rules declare and refuse, without compiling anything."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//cuda:defs.bzl", "cuda_binary", "cuda_library", "if_cuda", "python_extension")
load("//cuda/private/rules:cuda_dependency.bzl", "cuda_dependency")  # buildifier: disable=bzl-visibility
load(":cases.bzl", "make_actions_test", "make_refusal_test", "new_suite")

_refusal_test = make_refusal_test()
_actions_test = make_actions_test()
_disabled_test = make_actions_test({str(Label("//cuda:enable")): False})

def rules_test_suite(name):
    """Declares the tests and the targets that they look at.

    Args:
      name: the suite's name.
    """
    case, tests = new_suite()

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
