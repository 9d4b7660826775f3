"""Counts primes on the GPU, through ctypes."""

import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).with_name("libprimes.so")))
_library.count_primes.argtypes = [ctypes.c_uint, ctypes.POINTER(ctypes.c_uint)]
_library.count_primes.restype = ctypes.c_char_p


def count_below(limit: int) -> int:
    """Returns how many primes are smaller than `limit`."""
    if not 0 <= limit < 2**32:
        raise ValueError(f"limit must be from 0 to 2**32 - 1, not {limit}")
    count = ctypes.c_uint()
    if error := _library.count_primes(limit, ctypes.byref(count)):
        raise RuntimeError(error.decode())
    return count.value
