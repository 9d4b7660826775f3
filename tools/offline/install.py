"""Installs a local registry of Bazel's modules for ./bazelw.

It works under a lock and moves each result into place last, so a run that was interrupted is
finished by the next, and two runs at once take turns.
"""

import argparse
import fcntl
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import modules
import registry


def install_modules(trees: Path, own_module: Path, checkouts: Path | None) -> None:
    if trees.exists():
        return
    print(f"bazelw: installing Bazel's modules in {trees}", flush=True)
    for interrupted in trees.parent.glob("scratch-*"):
        shutil.rmtree(interrupted, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=trees.parent) as scratch:
        staged = Path(scratch, "trees")
        modules.collect(staged, Path(scratch), own_module, checkouts)
        staged.rename(trees)


def bazelrc(out: Path, cache: Path) -> str:
    flags = [
        f"--registry={out.joinpath('registry').as_uri()}",
        # A lock file would record this machine's registry.
        "--lockfile_mode=off",
        # Every version of a module is the same tree here.
        "--check_direct_dependencies=off",
        "--noenable_workspace",
        f"--repository_cache={cache / 'repositories'}",
        f"--disk_cache={cache / 'actions'}",
        # Gazelle's own tools and Go modules are then built and fetched once for all workspaces.
        "--repo_env=GO_REPOSITORY_USE_HOST_CACHE=1",
    ]
    return "".join(f"common {shlex.quote(flag)}\n" for flag in flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bazel", type=Path, required=True, help="where Bazel is")
    parser.add_argument("--out", type=Path, required=True, help="where the registry goes")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--checkouts", default="", help="modules to use in place of Debian's")
    parser.add_argument("module_files", type=Path, nargs="+", help="ours first")
    args = parser.parse_args()

    (args.out / "stamps").mkdir(parents=True, exist_ok=True)
    with (args.out / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        trees = args.out / "trees"
        checkouts = Path(args.checkouts) if args.checkouts else None
        install_modules(trees, args.module_files[0], checkouts)
        built_in = args.bazel.glob("share/bazel/install/*/embedded_tools/MODULE.bazel")
        registry.publish(args.out / "registry", trees, [*built_in, *args.module_files])
        registry.write(args.out / "bazelrc", bazelrc(args.out, args.cache))


if __name__ == "__main__":
    try:
        main()
    except (OSError, modules.SetupError) as error:
        sys.exit(
            f"bazelw: {error}\nThe set-up needs Go and Debian's apt-get. "
            "With access to Bazel's registry, run plain `bazel` instead."
        )
