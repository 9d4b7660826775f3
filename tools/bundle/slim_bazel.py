"""Usage: slim_bazel.py BAZEL_PREFIX JDK OUT

Copies what conda-forge's Bazel needs at run time into OUT, which works wherever it is put.
"""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

JAVA_MODULES = [
    "java.base",
    "java.compiler",
    "java.instrument",
    "java.logging",
    "java.management",
    "java.naming",
    "java.sql",
    "java.xml",
    "jdk.crypto.ec",
    "jdk.management",
    "jdk.unsupported",
    "jdk.zipfs",
]


def copy_client(source: Path, target: Path) -> None:
    """Copies the client without the second copy of the install base that is zipped onto its end."""
    with zipfile.ZipFile(source) as archive:
        entries = archive.infolist()
        target.write_bytes(source.read_bytes()[: min(entry.header_offset for entry in entries)])
        # The client checks the install base against the names, and reads only these two.
        read = ("build-label.txt", "install_base_key")
        with zipfile.ZipFile(target, "a") as slim:
            for name in archive.namelist():
                slim.writestr(name, archive.read(name) if name in read else b"")
    target.chmod(0o755)


def copy_libraries(programs: list[Path], prefix: Path, out: Path) -> None:
    """Copies, stripped, the libraries of prefix that programs load."""
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    for name, path in set(re.findall(r"(\S+) => (/.*) \(0x", listing)):
        if Path(path).resolve().is_relative_to(prefix.resolve()):
            subprocess.run(["strip", "-o", out / name, path], check=True)


def main(prefix: Path, jdk: Path, out: Path) -> None:
    (out / "bin").mkdir(parents=True)
    copy_client(prefix / "bin/bazel-real", out / "bin/bazel-real")
    # Bazel takes a modification time in the future as proof that a file is whole; this keeps it.
    shutil.copytree(prefix / "share/bazel/install", out / "share/bazel/install")

    options = ["--strip-java-debug-attributes", "--no-header-files", "--no-man-pages"]
    modules = f"--add-modules={','.join(JAVA_MODULES)}"
    subprocess.run([jdk / "bin/jlink", modules, *options, "--output", out / "lib/jvm"], check=True)

    (install,) = prefix.glob("share/bazel/install/*/")
    helpers = ["build-runfiles", "daemonize", "linux-sandbox", "process-wrapper"]
    programs = [prefix / "bin/bazel-real", *(install / name for name in helpers)]
    copy_libraries([*programs, prefix / "lib/jvm/lib/libzip.so"], prefix, out / "lib")
    (out / "installed").touch()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
