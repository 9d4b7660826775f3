cdef extern from "common.h":
    int common()
