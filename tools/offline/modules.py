"""Collects the source trees of Bazel modules from Debian's packages and from Go modules."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

import registry

# Module name -> Debian package. The suite moves, so these name no version.
DEBIAN = {
    "bazel_features": "bazel-features",
    "bazel_skylib": "bazel-skylib",
    "platforms": "bazel-platforms",
    "rules_cc": "bazel-rules-cc",
    "rules_java": "bazel-rules-java",
    "rules_license": "bazel-rules-license",
    "rules_proto": "bazel-rules-proto",
    "rules_python": "bazel-rules-python",
    "rules_shell": "bazel-rules-shell",
}

# Modules that Bazel and the others name, with the little that our builds load from them.
STAND_INS: dict[str, dict[str, str]] = {
    "apple_support": {},
    "buildozer": {},
    # Gazelle declares one of these targets for each Go module.
    "package_metadata": {
        "rules/BUILD.bazel": "",
        "rules/package_metadata.bzl": (
            "def package_metadata(name, visibility = None, **_kwargs):\n"
            "    native.filegroup(name = name, applicable_licenses = [], visibility = visibility)\n"
        ),
    },
    # rules_cc loads this under Bazel 9.
    "protobuf": {
        "bazel/common/BUILD.bazel": "",
        "bazel/common/proto_info.bzl": "ProtoInfo = provider()\n",
    },
    "stardoc": {},
    "zlib": {},
}


class SetupError(Exception):
    """This machine, or a package, is not as the set-up needs it."""


def output(command: list[str], cwd: Path) -> str:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SetupError(f"`{' '.join(command)}` failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def replace(file: Path, old: str, new: str) -> None:
    text = file.read_text(encoding="utf-8")
    if old not in text:
        raise SetupError(f"{file} no longer holds {old!r}; adapt {__file__}")
    file.write_text(text.replace(old, new), encoding="utf-8")


def debian_mirror(scratch: Path) -> str:
    """Returns the mirror in apt's sources, even where `apt-get update` has never run."""
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    lines = output([*query, "Component: main"], scratch).splitlines()
    mirrors = dict(line.split(maxsplit=1) for line in reversed(lines))
    codename = platform.freedesktop_os_release().get("VERSION_CODENAME", "stable")
    # Other publishers use the bare codename too, but no -updates suite.
    for suite in (f"{codename}-updates", codename, "stable", "testing", "unstable", "sid"):
        if suite in mirrors:
            return mirrors[suite]
    raise SetupError(f"apt's sources name no mirror of Debian {codename}")


def from_debian(trees: Path, scratch: Path) -> None:
    """Unpacks packages of Debian's unstable suite, with no change to the system."""
    mirror = debian_mirror(scratch)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    sources = scratch / "sources.list"
    sources.write_text(f"deb [arch=all signed-by={keyring}] {mirror} unstable main\n")
    (scratch / "lists/partial").mkdir(parents=True)
    # The system's hooks and further indexes have nothing to do with these private lists.
    unwanted = ["APT::Update", "Acquire::IndexTargets::deb::DEP-11"]
    (scratch / "apt.conf").write_text("".join(f"#clear {name};\n" for name in unwanted))
    apt = [
        "apt-get",
        "--config-file=apt.conf",
        f"-oDir::Etc::SourceList={sources}",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={scratch / 'lists'}",
        "-oDir::State::Status=/dev/null",
        f"-oDir::Cache={scratch}",
        "-oAcquire::Languages=none",
        "-oAcquire::Retries=3",
    ]
    output([*apt, "update", "--error-on=any"], scratch)
    output([*apt, "download", *DEBIAN.values()], scratch)
    for name, package in DEBIAN.items():
        (archive,) = scratch.glob(f"{package}_*.deb")
        output(["dpkg", "--extract", archive.name, name], scratch)
        (module_file,) = (scratch / name).glob("usr/share/bazel/*/*/MODULE.bazel")
        module_file.parent.rename(trees / name)
    # Nothing here builds Java, and its forty toolchain repositories would slow every analysis.
    replace(trees / "rules_java/MODULE.bazel", "register_toolchains(", "(")


def copy_go_module(module: str, tree: Path, checkout: Path) -> None:
    source = json.loads(output(["go", "mod", "download", "-json", module], checkout))["Dir"]
    shutil.copytree(source, tree, copy_function=shutil.copyfile)
    # Go's module cache is read-only and keeps no run bit.
    for path in [tree, *tree.rglob("*")]:
        if path.is_dir() or path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)


def from_go(trees: Path, own_module: Path) -> None:
    """Copies rules_go and Gazelle, which are Go modules too, from Go's module cache."""
    checkout = own_module.parent
    versions = dict(registry.dependencies(own_module))

    rules_go = trees / "rules_go"
    copy_go_module(f"github.com/bazelbuild/rules_go@v{versions['rules_go']}", rules_go, checkout)
    # Use the installed Go wherever rules_go would download one. Passing over our own request
    # leaves one SDK with one name, so that this checkout and its users share cached actions.
    extension = rules_go / "go/private/extensions.bzl"
    download = "def _download_sdk(*, get_sdks_by_version, name, goos, goarch, download_tag):\n"
    replace(extension, download, download + "    return go_host_sdk_rule(name = name)\n")
    replace(
        extension, " in ctx.modules", ' in [m for m in ctx.modules if m.name != "rules_cudaext"]'
    )

    gazelle = trees / "gazelle"
    copy_go_module(f"github.com/bazelbuild/bazel-gazelle@v{versions['gazelle']}", gazelle, checkout)
    copy_go_module("github.com/bazel-contrib/bazel-gazelle/v2", gazelle / "v2", checkout)
    # Gazelle refuses to build if its list of its own sources differs from the tree.
    lister = ["go", "run", "internal/list_repository_tools_srcs.go", "-dir", str(gazelle)]
    output([*lister, "-generate", "internal/go_repository_tools_srcs.bzl"], gazelle)


def from_checkouts(trees: Path, checkouts: Path) -> None:
    for checkout in checkouts.iterdir():
        tree = trees / checkout.name
        shutil.rmtree(tree, ignore_errors=True)
        shutil.copytree(checkout, tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        if tree.name == "rules_python":
            # Its default toolchain downloads an interpreter; this one is the machine's.
            default, installed = "@pythons_hub//:all", "//python/runtime_env_toolchains:all"
            replace(tree / "MODULE.bazel", f'("{default}")', f'("{installed}")')


def collect(trees: Path, scratch: Path, own_module: Path, checkouts: Path | None) -> None:
    """Fills trees with one folder for each module."""
    for name, files in STAND_INS.items():
        for path, text in {"MODULE.bazel": "", **files}.items():
            registry.write(trees / name / path, text)
    from_debian(trees, scratch)
    from_go(trees, own_module)
    if checkouts:
        from_checkouts(trees, checkouts)
