"""Runs the loader in ./site as on Windows, and prints where it takes the runtime from."""

import ctypes
import importlib.util
import os
import runpy
import sys
from pathlib import Path
from unittest import mock

DLL = "cudart64_13.dll"


def attempt(already_loaded=False):
    loaded = []

    def load(path):
        if path == "kernel32":
            return mock.Mock(**{"GetModuleHandleW.return_value": 1 if already_loaded else None})
        loaded.append(os.path.dirname(path))

    with (
        mock.patch.multiple(sys, platform="win32", prefix=os.path.abspath("conda")),
        mock.patch.object(ctypes, "CDLL", load),
        mock.patch.object(os, "add_dll_directory", create=True) as added,
        mock.patch.object(importlib.util, "spec_from_file_location") as spec,
        mock.patch.object(importlib.util, "module_from_spec"),
    ):
        try:
            runpy.run_path("site/pkg/_ext/__init__.py", run_name="pkg._ext")
        except ImportError as error:
            return str(error).replace(os.getcwd() + "/", "")
    spec.assert_called_once_with("pkg._ext", Path("site/pkg/_ext.cp312-win_amd64.pyd").absolute())
    assert added.call_args_list == [mock.call(folder) for folder in loaded]
    return " ".join(map(os.path.relpath, loaded)) or "nothing"


def place(folder, name=DLL):
    os.makedirs(folder, exist_ok=True)
    Path(folder, name).touch()


folders = ["conda/Library/bin", "site/nvidia/cu13/bin/x86_64", "site/pkg", "toolkit/bin", "toolkit/bin/x64"]
for folder in folders:
    place(folder)
os.environ["CUDA_PATH"] = os.path.abspath("toolkit")
print("already loaded:", attempt(already_loaded=True))
for _ in folders:
    best = attempt()
    print(best)
    Path(best, DLL).unlink()

place("toolkit/bin", "cudart64_12.dll")
print("wrong CUDA_PATH:", attempt())

del os.environ["CUDA_PATH"]
place("conda/Library/bin")
print("no CUDA_PATH:", attempt())
