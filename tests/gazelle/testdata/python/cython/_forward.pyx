cimport numpy
from shapes cimport Size

cdef extern from "forward.h":
    Size forward()
