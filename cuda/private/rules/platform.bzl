"""What differs in the action graph between platforms. Compiler flags are in //toolchains."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")

# A library with relocatable device code asks the linker for this symbol, and only a link that has
# a device link defines it. A plain cc_binary so fails with the remedy in the linker's message.
_REMEDY = "a_cuda_library_with_rdc_needs_a_cuda_binary_or_cuda_test_or_python_extension_to_link_its_device_code"

_ELF = struct(
    elf = True,
    has_device_link = "-Wl,--defsym=%s=0" % _REMEDY,
    library_suffix = ".so",
    limited_api_suffix = ".abi3.so",
    needs_device_link = "-Wl,--defsym=rules_cudaext_device_linked=" + _REMEDY,
    object_suffix = ".o",
    standard_flag = "-std=",
)

_WINDOWS = struct(
    elf = False,
    has_device_link = "/ALTERNATENAME:%s=__ImageBase" % _REMEDY,
    library_suffix = ".dll",
    limited_api_suffix = ".pyd",
    needs_device_link = "/INCLUDE:" + _REMEDY,
    object_suffix = ".obj",
    standard_flag = "/std:",
)

_NOT_MSVC = """{label} is built for Windows with the C++ toolchain {compiler}, but CUDA targets need MSVC there.
Install Visual Studio's C++ tools, and leave --compiler unset."""

def find_platform(ctx, toolchain, features):
    """Returns the row for a C++ toolchain's target.

    Args:
      ctx: the rule context.
      toolchain: the C++ toolchain.
      features: the target's features in it.

    Returns:
      A struct. Where its `elf` is false there is no position-independent code, no run path and no
      link check, and a source is compiled in one action.
    """
    if not cc_common.is_enabled(feature_configuration = features, feature_name = "targets_windows"):
        return _ELF
    if toolchain.compiler.endswith("gcc"):
        fail(_NOT_MSVC.format(label = ctx.label, compiler = toolchain.compiler))
    return _WINDOWS

def compilation_outputs(platform, objects):
    """Offers objects to every kind of link. In ELF they are all position independent."""
    objects = depset(objects)
    return cc_common.create_compilation_outputs(objects = objects, pic_objects = objects if platform.elf else None)

LINUX_ONLY_ATTRS = {"_windows": attr.label(default = Label("@platforms//os:windows"))}

def refuse_windows(ctx, why):
    """Fails if the target, of a rule with LINUX_ONLY_ATTRS, is built for Windows."""
    if ctx.target_platform_has_constraint(ctx.attr._windows[platform_common.ConstraintValueInfo]):
        fail('%s cannot be built for Windows: %s.\nGive it target_compatible_with = ["@platforms//os:linux"].' % (ctx.label, why))
