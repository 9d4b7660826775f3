"""The main program of a cuda_py_test with `modules`: loads each one and checks its file."""

from __future__ import annotations

import ctypes
import importlib
import json
import multiprocessing
import os
import sys

CONFIG = "%CONFIG%"


def load(name: str, kind: str, file: str, preload: list[str]) -> None:
    for package in preload:
        importlib.import_module(package)
    if kind == "library":
        ctypes.CDLL(os.path.abspath(file))
        return
    # Some packages compile their module at import when the built one is missing.
    loaded = getattr(importlib.import_module(name), "__file__", None)
    if not loaded or not os.path.samefile(loaded, file):
        sys.exit(
            f"`import {name}` gave {loaded}, not the built {file}. Remove or rename what hides it."
        )


def main() -> int:
    # Python puts the real folder of its script first, which would hide a wrong `imports` attribute.
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    failed = False
    for module in json.loads(CONFIG)["work"]:
        # A process each, so that one module's libraries cannot supply what another has not linked.
        process = multiprocessing.get_context("fork").Process(
            target=load, kwargs=module, name=module["name"]
        )
        process.start()
        process.join()
        outcome = "ok" if process.exitcode == 0 else f"FAILED with status {process.exitcode}"
        print(f"{module['name']}: {outcome}", flush=True)
        failed = failed or process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
