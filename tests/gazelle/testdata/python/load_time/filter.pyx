import cython
import _trace, units
