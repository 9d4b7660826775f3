"""The linker's options for a Python module: what it exports, and how it finds Python."""

# `cuda_wheel` writes the run path of an installed module over this one.
_ROOM_FOR_RUN_PATH = "-Wl,-rpath,$ORIGIN" + "/" * 1024

_NO_IMPORT_LIBRARY = """{label}: a module for Windows links Python's import library, and the interpreter has no libs/python3*.lib.
Name a whole installation of Python in cuda.python(interpreter = ...)."""

def _elf(ctx, symbols):
    """Hides all but the init function, so that two modules in one process share no CUB or cudart."""
    if not symbols:
        # A library for ctypes: its C functions, and none of the C++ names.
        text = "{ local: _Z*; };"
    else:
        text = "{ global: %s; local: *; };" % "; ".join(symbols)
    script = ctx.actions.declare_file("_objs/%s/exports.map" % ctx.label.name)
    ctx.actions.write(script, text + "\n")
    return struct(flags = ["-Wl,--version-script=" + script.path, _ROOM_FOR_RUN_PATH], inputs = [script])

def _windows(ctx, symbols, import_libraries):
    """A DLL exports only what is named. Python.h tells the linker which import library to take."""
    for symbol in symbols:
        if "*" in symbol or "[" in symbol:
            fail("%s: exported_symbols has the pattern %r, but MSVC's linker takes only whole names: list them, or declare them __declspec(dllexport)" % (ctx.label, symbol))
    if not import_libraries:
        fail(_NO_IMPORT_LIBRARY.format(label = ctx.label))
    return struct(flags = ["/EXPORT:" + symbol for symbol in symbols] + ["/LIBPATH:" + import_libraries[0].dirname], inputs = import_libraries)

def module_link_options(ctx, platform, symbols, import_libraries):
    """Chooses the options.

    Args:
      ctx: the rule context.
      platform: the result of `find_platform`.
      symbols: patterns of the symbols to export.
      import_libraries: Python's import libraries, on Windows.

    Returns:
      A struct with `flags`, and the `inputs` that they name.
    """
    return _elf(ctx, symbols) if platform.elf else _windows(ctx, symbols, import_libraries)
