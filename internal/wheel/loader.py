"""Loads the extension of this package's name, which lies beside it. Written by cuda_wheel."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple


class Build(NamedTuple):
    """What the extension was built against."""

    file: str
    cuda: int
    # Modules that load its libraries.
    preload: Sequence[str] = ()
    # The release of each distribution whose C++ interface it uses.
    releases: Mapping[str, str] = {}
    # For each library that it needs, what to install.
    libraries: Mapping[str, str] = {}
    # The folders of those libraries in site-packages.
    folders: Sequence[str] = ()


def check_releases(name: str, build: Build) -> None:
    """Imports the modules that bring libraries, and refuses another release of one."""
    for module in build.preload:
        wanted = build.releases.get(module.replace("_", "-").lower())
        try:
            imported = importlib.import_module(module)
        except ModuleNotFoundError as error:
            if error.name != module or not wanted:
                raise
            message = f"{name} was built for {module} {wanted}, which is not installed."
            raise ImportError(message, name=name) from None
        found = str(getattr(imported, "__version__", wanted))
        if wanted and found.partition("+")[0] != wanted:
            raise ImportError(
                f"{name} was built for {module} {wanted}, but found {module} {found}: "
                f"install {module}=={wanted}, or a build of {name} for {found}.",
                name=name,
            )


def search_path(build: Build, beside: Path, site: Path) -> list[Path]:
    """Lists the folders that may hold the extension's libraries, best first."""
    sites = [site] + [Path(entry) for entry in sys.path if entry and os.path.isabs(entry)]
    wheels = [root / folder for root in sites for folder in build.folders]
    # Of other roots, only those that have the folder are worth naming.
    wheels = wheels[: len(build.folders)] + [folder for folder in wheels if folder.is_dir()]
    if sys.platform == "win32":
        folders = [beside, *wheels, Path(sys.prefix, "Library", "bin"), *toolkit_folders(build)]
    else:
        folders = [*wheels, Path(sys.prefix, "lib")]
    return list(dict.fromkeys(folders))


def toolkit_folders(build: Build) -> list[Path]:
    """Lists the DLL folders of CUDA_PATH, if it is a toolkit of the right major version."""
    root = os.environ.get("CUDA_PATH")
    folders = [Path(root, "bin", "x64"), Path(root, "bin")] if root else []
    right = any(any(folder.glob(f"cudart64_{build.cuda}*.dll")) for folder in folders)
    return folders if right else []


def load_library(name: str, build: Build, library: str, folders: list[Path]) -> None:
    """Loads a library from the first folder that has it."""
    import ctypes

    for folder in folders:
        if (folder / library).is_file():
            if sys.platform == "win32":
                # For the DLLs that it loads in turn.
                os.add_dll_directory(str(folder))
            ctypes.CDLL(str(folder / library))
            return
    places = ", ".join(map(str, folders))
    raise ImportError(
        f"{name} needs {library}, which is in none of {places}: "
        f"install {build.libraries[library]}.",
        name=name,
    ) from None


def import_file(name: str, path: Path) -> ModuleType:
    """Imports an extension under a name, in place of the module that has it."""
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is for another Python than {sys.executable}.", name=name)
    # An extension that finds its name taken would fill that module rather than make its own.
    sys.modules.pop(name, None)
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    spec.loader.exec_module(module)
    return module


def load(name: str, file: str, build: Build) -> None:
    """Replaces the package `name`, whose __init__.py is `file`, with the extension."""
    check_releases(name, build)
    beside = Path(os.path.abspath(file)).parents[1]
    site = Path(os.path.abspath(file)).parents[1 + name.count(".")]
    pending = list(build.libraries)
    if sys.platform == "win32":
        # Windows has no run path, and does not say which DLL it missed.
        for library in pending:
            if not is_loaded(library):
                load_library(name, build, library, search_path(build, beside, site))
        pending = []
    while True:
        try:
            import_file(name, beside / build.file)
            return
        except ImportError as error:
            # The run path covers one environment. A package may also be elsewhere on sys.path.
            missing = str(error).partition(": ")[0]
            if missing not in pending:
                raise
        pending.remove(missing)
        load_library(name, build, missing, search_path(build, beside, site))


def is_loaded(library: str) -> bool:
    """Says whether the process has a DLL of this name, as after importing torch."""
    import ctypes

    kernel32 = ctypes.CDLL("kernel32")
    kernel32.GetModuleHandleW.restype = ctypes.c_void_p
    return bool(kernel32.GetModuleHandleW(library))
