# distutils: language = c++
# cython: language_level = 3

cimport numpy as cnp
from geometry cimport Geometry

cnp.import_array()

cdef extern from "project.h":
    void project_views(
        const Geometry&, const float*, const float*, int, bint, float*
    ) except + nogil


def project(
    Geometry geometry, const float[:, :, ::1] volume, const float[::1] angles, bint interpolate
):
    shape = (volume.shape[0], volume.shape[1], volume.shape[2])
    if shape != (geometry.voxels,) * 3:
        raise ValueError(f"the volume must have shape {(geometry.voxels,) * 3}, not {shape}")
    cdef cnp.npy_intp[3] sides = [angles.shape[0], geometry.rows, geometry.columns]
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(3, sides, cnp.NPY_FLOAT32, 0)
    cdef float* out = <float*>cnp.PyArray_DATA(result)
    cdef const float* source = &volume[0, 0, 0]
    cdef const float* views = &angles[0]
    with nogil:
        project_views(geometry, source, views, angles.shape[0], interpolate, out)
    return result
