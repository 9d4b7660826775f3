# Cython fills this struct from a dict with the same keys.
cdef extern from "geometry.h":
    cdef struct Geometry:
        float source_to_axis
        float source_to_detector
        int voxels
        float voxel_size
        int rows
        int columns
        float pixel_size
