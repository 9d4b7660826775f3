import numpy

from . import _add
