# distutils: language = c++
# cython: language_level = 3

cimport numpy as cnp
from geometry cimport Geometry

cnp.import_array()

cdef extern from "backproject.h":
    void backproject_views(
        const Geometry&, const float*, const float*, int, bint, float*
    ) except + nogil


def backproject(
    Geometry geometry, const float[:, :, ::1] projections, const float[::1] angles, bint weighted
):
    shape = (projections.shape[0], projections.shape[1], projections.shape[2])
    expected = (angles.shape[0], geometry.rows, geometry.columns)
    if shape != expected:
        raise ValueError(f"the projections must have shape {expected}, not {shape}")
    cdef cnp.npy_intp[3] sides = [geometry.voxels, geometry.voxels, geometry.voxels]
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(3, sides, cnp.NPY_FLOAT32, 0)
    cdef float* out = <float*>cnp.PyArray_DATA(result)
    cdef const float* source = &projections[0, 0, 0]
    cdef const float* views = &angles[0]
    with nogil:
        backproject_views(geometry, source, views, angles.shape[0], weighted, out)
    return result
