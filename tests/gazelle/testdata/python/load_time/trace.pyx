import numpy
from libc.stdlib cimport free
from scanner.errors import ScanError

try:
    import absent
except ImportError:
    pass

def trace():
    raise ScanError
