"""What the rules declare for other platforms, compilers and build modes."""

load("//cuda:defs.bzl", "cuda_binary", "cuda_library", "cuda_test", "cuda_wheel", "python_extension")
load("//tests/analysis/platforms:platforms.bzl", "platform_settings")
load(":cases.bzl", "make_actions_test", "make_refusal_test", "new_suite")

_OPTION = "//command_line_option:"
_RESOLUTION = "//cuda/private:resolution"

_WINDOWS = platform_settings("windows") | {
    str(Label("//cuda/private/python:extension_suffix")): ".cp311-win_amd64.pyd",
    str(Label("//cuda/private/python:import_libraries")): str(Label("//tests/analysis/platforms:python_libraries")),
}

_windows_test = make_actions_test(_WINDOWS)
_windows_debug_test = make_actions_test(_WINDOWS | {_OPTION + "compilation_mode": "dbg", _OPTION + "features": ["static_link_msvcrt"]})
_windows_refusal_test = make_refusal_test(_WINDOWS)
_no_import_library_test = make_refusal_test(platform_settings("windows"))
_arm_test = make_actions_test(platform_settings("arm"))
_clang_test = make_actions_test({str(Label("//cuda:compiler")): "clang"})
_debug_test = make_actions_test({_OPTION + "compilation_mode": "dbg", _OPTION + "copt": ["-fsanitize=address"], _OPTION + "cxxopt": ["-fno-rtti"]})
_optimised_test = make_actions_test({_OPTION + "compilation_mode": "opt"})
_coverage_test = make_actions_test({
    _OPTION + "collect_code_coverage": True,
    # Bazel would download its own. This one is never run.
    _OPTION + "coverage_output_generator": str(Label(":merger")),
    _OPTION + "coverage_report_generator": str(Label(":merger")),
    _OPTION + "instrumentation_filter": "^//tests/analysis",
})

_NO_ELF = {"CudaCheckLink": "0", "CudaPrepareLink": "0", "CudaPreprocess": "0"}

def _windows_cases(case):
    case(
        "windows_resolution",
        _windows_test,
        None,
        _RESOLUTION,
        has = {"CudaResolve": ["--target-os=windows", "--host-flag=/MD", "nvcc.exe", "!--host-flag=-fPIC"]},
    )
    case(
        "windows_debug_runtime",
        _windows_debug_test,
        None,
        _RESOLUTION,
        has = {"CudaResolve": ["--host-flag=/MTd", "!--host-flag=/MD*"]},
    )
    case(
        "windows_library",
        _windows_test,
        cuda_library,
        dict(srcs = ["k.cu", "a.cpp", "c.c"]),
        counts = _NO_ELF,
        has = {"CppCompile": ["/MD", "!-fPIC"], "CudaCxxCompile": ["nvcc.exe"], "CudaPortability": ["--level=windows"]},
        makes = ["k.cu.obj", "a.cpp.obj", "c.obj", "windows_library_subject.lib"],
    )
    cuda_library(name = "relocatable", srcs = ["r.cu"], rdc = True, tags = ["manual"])
    case(
        "windows_program",
        _windows_test,
        cuda_binary,
        dict(srcs = ["k.cu"], deps = [":relocatable"]),
        counts = _NO_ELF,
        has = {"CppLink": ["device_link.obj", "relocatable.lib", "cudart_static.lib", "cudadevrt.lib", "/INCLUDE:*", "/ALTERNATENAME:*", "!-Wl,*"]},
        makes = ["windows_program_subject.exe"],
    )
    case(
        "windows_module",
        _windows_test,
        python_extension,
        dict(srcs = ["k.cu"], module_name = "pkg._ops", cudart = "shared"),
        counts = _NO_ELF,
        has = {"CppLink": ["/DLL", "/EXPORT:PyInit__ops", "/LIBPATH:tests/analysis/platforms/libs", "python311.lib", "cudart.lib", "!cudart_static.lib", "!-Wl,*"]},
        makes = ["_ops.cp311-win_amd64.pyd", "cudart64_13.dll"],
    )
    case("windows_limited_api", _windows_test, python_extension, dict(srcs = ["a.cpp"], module_name = "_abi3", limited_api = "3.10"), makes = ["_abi3.pyd"])
    case("windows_ctypes", _windows_test, python_extension, dict(srcs = ["k.cu"], module_name = "plain", kind = "library"), makes = ["plain.dll"])
    case(
        "windows_export_pattern",
        _windows_refusal_test,
        python_extension,
        dict(srcs = ["a.cpp"], exported_symbols = ["ops_*"]),
        message = "MSVC's linker takes only whole names",
    )
    case("windows_python", _no_import_library_test, python_extension, dict(srcs = ["a.cpp"]), message = "has no libs/python3*.lib")
    case("windows_launcher", _windows_refusal_test, cuda_test, dict(srcs = ["a.cpp"], gpus = 0), message = "cannot be built for Windows")
    case("windows_wheel", _windows_refusal_test, cuda_wheel, dict(distribution = "d", version = "1", deps = []), message = "cannot be built for Windows")

def platforms_test_suite(name):
    """Declares the tests and the targets that they look at.

    Args:
      name: the suite's name.
    """
    case, tests = new_suite()
    native.genrule(name = "merger", outs = ["merger.sh"], cmd = "touch $@", executable = True, tags = ["manual"])
    _windows_cases(case)
    case("arm_resolution", _arm_test, None, _RESOLUTION, has = {"CudaResolve": ["--target-os=linux", "--target-cpu=aarch64"]})
    case(
        "arm_module",
        _arm_test,
        python_extension,
        dict(srcs = ["k.cu"]),
        counts = {"CudaCheckLink": "1"},
        has = {"CppLink": ["tests/analysis/platforms/bin/aarch64-conda-linux-gnu-gcc", "libcudart_static.a"], "CudaPtxas": ["--arch=sm_87"]},
    )
    case("clang_resolution", _clang_test, None, _RESOLUTION, has = {"CudaResolve": ["--clang=True", "curand_mtgp32_kernel.h"]})
    case("clang_one_call", _clang_test, cuda_binary, dict(srcs = ["k.cu"]), counts = {"CudaCheckLink": "1", "CudaPreprocess": "0"}, makes = ["k.cu.o"])
    case(
        "debug_flags",
        _debug_test,
        None,
        _RESOLUTION,
        has = {"CudaResolve": ["--compilation-mode=dbg", "--host-flag=-g", "--host-flag=-fsanitize=address", "--host-flag=-fno-rtti", "--clang=False"]},
    )
    case("optimised_flags", _optimised_test, None, _RESOLUTION, has = {"CudaResolve": ["--host-flag=-O2", "--host-flag=-DNDEBUG"]})
    case(
        "coverage",
        _coverage_test,
        cuda_library,
        dict(srcs = ["k.cu", "a.cpp"]),
        counts = {"CudaPreprocess": "0"},
        coverage_notes = ["k.cu.gcno", "a.cpp.gcno"],
        has = {"CudaCxxCompile": ["--gcov", "--prune=false"]},
    )
    case("coverage_of_a_test", _coverage_test, cuda_test, dict(srcs = ["k.cu"], gpus = 0), coverage_notes = ["k.cu.gcno", "x86_64-conda-linux-gnu-gcov"])
    native.test_suite(name = name, tests = tests)
