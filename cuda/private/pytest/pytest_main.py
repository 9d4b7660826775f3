"""The main program of a cuda_py_test: pytest, speaking Bazel's test protocol."""

from __future__ import annotations

import json
import os
import sys

# Python puts the real folder of its script first. That is in Bazel's output tree, where the test
# would find files that it has not declared.
if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
    del sys.path[0]

from collections.abc import Generator
from pathlib import Path

import pytest

CONFIG = "%CONFIG%"

# pytest's configuration files in its order of preference, with the text that makes each one count.
SETTINGS = {
    "pytest.toml": b"",
    "pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}


class Bazel:
    """A plug-in that keeps this shard's cases and notes whether any case ran."""

    def __init__(self) -> None:
        self.shard = int(os.environ.get("TEST_SHARD_INDEX", "0"))
        self.shards = int(os.environ.get("TEST_TOTAL_SHARDS", "1"))
        self.others: list[pytest.Item] = []
        self.found = 0
        self.unfinished: set[str] = set()
        self.ran = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, object, None]:
        yield
        self.found = len(items)
        # By name, since the order of collection can differ from one process to the next.
        mine = set(sorted(items, key=lambda item: item.nodeid)[self.shard :: self.shards])
        self.others = [item for item in items if item not in mine]
        items[:] = [item for item in items if item in mine]
        self.unfinished = {item.nodeid for item in items}

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.unfinished.discard(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or (
            report.when == "call" and (report.passed or hasattr(report, "wasxfail"))
        ):
            self.ran = True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, None]:
        yield
        # No shard sees another's results, so the first one answers for all: if its own cases were
        # skipped, it tries the others' until one runs.
        if self.shard == 0 and not session.testsfailed and not session.config.option.collectonly:
            for item in self.others:
                if self.ran:
                    break
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)


def settings_file(root: Path, test: Path) -> str:
    """Finds the configuration in runfiles. pytest's own search would go on into the source tree."""
    for folder in test.parents:
        if not folder.is_relative_to(root):
            break
        for name, marker in SETTINGS.items():
            if (folder / name).is_file() and marker in (folder / name).read_bytes():
                return str(folder / name)
    return os.devnull


def arguments(root: Path, tests: list[Path]) -> list[str]:
    args = ["-c", settings_file(root, tests[0]), f"--rootdir={root}", f"--confcutdir={root}"]
    args += ["-p", "no:cacheprovider", "-ra"]
    if report := os.environ.get("XML_OUTPUT_FILE"):
        args.append(f"--junitxml={report}")
    if scratch := os.environ.get("TEST_TMPDIR"):
        args.append(f"--basetemp={scratch}/pytest")
    if pattern := os.environ.get("TESTBRIDGE_TEST_ONLY"):
        if "::" in pattern:
            # -k matches the parts of a case's id one by one.
            pattern = " and ".join(pattern.rpartition("/")[2].split("::"))
        args.append(f"-k={pattern}")
    return [*args, *sys.argv[1:], *map(str, tests)]


def run() -> int | str:
    config = json.loads(CONFIG)
    # Nothing here resolves symbolic links: they lead out of runfiles, to where no module is built.
    # On a worker whose execution root is /, the path begins with //, which pytest refuses.
    root = Path(os.path.abspath(__file__).replace("//", "/")).parents[config["depth"]]
    tests = [Path(os.path.normpath(root / name)) for name in config["work"]]
    if not tests:
        return "FAILED: srcs holds no file with test cases."

    bazel = Bazel()
    status = pytest.main(arguments(root, tests), plugins=[bazel])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        return status
    if not bazel.found and not bazel.ran:
        return "FAILED: no test case was found. Check the names (test_*) and --test_filter."
    if not bazel.ran and bazel.shard == 0:
        return f"FAILED: none of the {bazel.found} test case(s) ran, so this is not a pass."
    if bazel.unfinished:
        return f"FAILED: pytest stopped with {len(bazel.unfinished)} test case(s) left."
    return 0


def main() -> int | str:
    if name := os.environ.get("TEST_SHARD_STATUS_FILE"):
        Path(name).touch()
    # Bazel fails a test that leaves this file behind, as one does that calls exit(0) halfway.
    if unfinished := os.environ.get("TEST_PREMATURE_EXIT_FILE"):
        Path(unfinished).touch()
    try:
        status = run()
    except SystemExit as stop:
        status = f"FAILED: a test file called sys.exit({stop.code!r}) while it was imported."
    if unfinished:
        Path(unfinished).unlink(missing_ok=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
