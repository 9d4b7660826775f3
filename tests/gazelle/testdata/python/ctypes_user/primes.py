import ctypes
import pathlib

library = ctypes.CDLL(str(pathlib.Path(__file__).with_name("libprimes.so")))
