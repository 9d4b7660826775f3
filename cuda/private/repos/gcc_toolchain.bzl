"""conda-forge's gcc and sysroot as a C++ toolchain."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")

_CXX = [ACTION_NAMES.cpp_compile, ACTION_NAMES.cpp_header_parsing, ACTION_NAMES.linkstamp_compile]
_COMPILE = _CXX + [ACTION_NAMES.assemble, ACTION_NAMES.c_compile, ACTION_NAMES.preprocess_assemble]
_LINK = [ACTION_NAMES.cpp_link_dynamic_library, ACTION_NAMES.cpp_link_executable, ACTION_NAMES.cpp_link_nodeps_dynamic_library]
_TOOLS = ["ar", "cpp", "dwp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]

def _feature(name, enabled, *sets):
    return feature(
        name = name,
        enabled = enabled,
        flag_sets = [flag_set(actions = actions, flag_groups = [flag_group(flags = flags)]) for actions, flags in sets],
    )

def _config_impl(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        abi_libc_version = "glibc",
        abi_version = "gcc",
        builtin_sysroot = "%s/%s/sysroot" % (ctx.label.workspace_root, ctx.attr.triple),
        compiler = "gcc",
        # Bazel adds its standard features to these.
        features = [
            _feature(
                "default_compile_flags",
                True,
                # The first two keep gcc's own paths relative, so that they are the same on every machine.
                (_COMPILE, ["-no-canonical-prefixes", "-fno-canonical-system-headers", "-fstack-protector", "-fno-omit-frame-pointer", "-Wall"]),
                (_COMPILE, ["-Wno-builtin-macro-redefined"] + ['-D__%s__="redacted"' % name for name in ("DATE", "TIME", "TIMESTAMP")]),
                (_CXX, ["-std=c++17"]),
            ),
            _feature("dbg", False, (_COMPILE, ["-g"])),
            _feature("opt", False, (_COMPILE, ["-O2", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"]), (_LINK, ["-Wl,--gc-sections"])),
            _feature("default_link_flags", True, (_LINK, ["-no-canonical-prefixes", "-Wl,-z,relro,-z,now"])),
            _feature("default_link_libs", True, (_LINK, ["-Wl,--push-state,--as-needed", "-lstdc++", "-lm", "-Wl,--pop-state", "-pthread"])),
            feature(name = "supports_dynamic_linker", enabled = True),
            feature(name = "supports_pic", enabled = True),
        ],
        host_system_name = "local",
        target_cpu = ctx.attr.cpu,
        target_libc = "glibc",
        target_system_name = ctx.attr.triple,
        tool_paths = [tool_path(name = name, path = "bin/%s-%s" % (ctx.attr.triple, name)) for name in _TOOLS],
        toolchain_identifier = ctx.attr.triple,
    )

_config = rule(
    implementation = _config_impl,
    attrs = {"cpu": attr.string(mandatory = True), "triple": attr.string(mandatory = True)},
)

def gcc_toolchain(name, cpu, triple):
    """Declares the toolchain, in the repository that holds the unpacked packages.

    Args:
      name: the `cc_toolchain`'s name.
      cpu: `x86_64` or `aarch64`.
      triple: the prefix of the programs' names.
    """

    def files(suffix, patterns):
        native.filegroup(name = name + suffix, srcs = native.glob([pattern.format(triple) for pattern in patterns], allow_empty = True))
        return name + suffix

    # A sandbox links every input, so each kind of action gets only what it reads.
    programs = ["bin/{}-*", "{}/bin/*", "libexec/gcc/{}/*/*"]
    headers = ["lib/gcc/{}/*/include*/**", "{}/include/**", "{}/sysroot/usr/include/**"]
    libraries = ["lib/gcc/{}/*/*.*", "{}/lib/*.*", "{}/sysroot/lib/*.*", "{}/sysroot/usr/lib/*.*", "lib/lib*.so*"]
    tools, compiler = files("_tools", programs), files("_compiler", programs + headers)
    _config(name = name + "_config", cpu = cpu, triple = triple)
    cc_toolchain(
        name = name,
        all_files = files("_all", programs + headers + libraries),
        ar_files = tools,
        as_files = compiler,
        compiler_files = compiler,
        coverage_files = tools,
        dwp_files = tools,
        linker_files = files("_linker", programs + libraries),
        objcopy_files = tools,
        strip_files = tools,
        supports_param_files = True,
        toolchain_config = name + "_config",
    )
