"""Writes a Bazel registry in which every requested version of a module is one local tree."""

import ast
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# What Bazel's generated module local_config_platform asks for.
GENERATED = {("platforms", "0.0.7")}


def calls(module: ast.Module, function: str) -> Iterator[dict[str, Any]]:
    """Yields the literal keyword arguments of each call of function."""
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == function:
            yield {
                keyword.arg: keyword.value.value
                for keyword in node.keywords
                if keyword.arg and isinstance(keyword.value, ast.Constant)
            }


def parse(module_file: Path) -> ast.Module:
    # The language of MODULE.bazel is a subset of Python, but Bazel takes any bytes in it.
    try:
        return ast.parse(module_file.read_text(encoding="utf-8-sig", errors="replace"))
    except SyntaxError:
        # Bazel is about to report the same error, with its place.
        return ast.Module(body=[], type_ignores=[])


def dependencies(module_file: Path) -> list[tuple[str, str]]:
    """Returns the name and version of each versioned bazel_dep."""
    return [
        (dep["name"], dep["version"])
        for dep in calls(parse(module_file), "bazel_dep")
        if dep.get("name") and dep.get("version")
    ]


def versioned(tree: Path, version: str) -> str:
    """Returns the tree's MODULE.bazel, declaring this version."""
    module = parse(tree / "MODULE.bazel")
    repo_name = next(calls(module, "module"), {}).get("repo_name", tree.name)
    statements = [text for text in map(ast.unparse, module.body) if not text.startswith("module(")]
    head = f"module(name={tree.name!r}, version={version!r}, repo_name={repo_name!r})"
    return "\n".join([head, *statements, ""])


def write(path: Path, text: str) -> None:
    """Replaces a file in one step, since a Bazel server may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def publish(registry: Path, trees: Path, module_files: list[Path]) -> None:
    """Adds the versions that module_files, or the trees themselves, depend on."""
    base = {"module_base_path": f"../{trees.name}"}
    write(registry / "bazel_registry.json", json.dumps(base))
    files = [*module_files, *trees.glob("*/MODULE.bazel")]
    available = {tree.name for tree in trees.iterdir()}
    for name, version in GENERATED | {dep for file in files for dep in dependencies(file)}:
        if name not in available:
            continue
        folder = registry / "modules" / name
        write(folder / "metadata.json", json.dumps({"yanked_versions": {}}))
        write(folder / version / "source.json", json.dumps({"type": "local_path", "path": name}))
        write(folder / version / "MODULE.bazel", versioned(trees / name, version))
