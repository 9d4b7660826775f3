import importlib.util
import sys
import zlib

import thrice
import twice


def test_modules() -> None:
    assert twice.twice(thrice.thrice(7)) == 42


def test_interpreter_is_the_locked_one_alone() -> None:
    assert sys.version_info[:2] == (3, 12)
    assert zlib.decompress(zlib.compress(b"shared libraries")) == b"shared libraries"
    assert importlib.util.find_spec("pip") is None
