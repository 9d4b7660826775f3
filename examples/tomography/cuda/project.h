#pragma once

#include "geometry.h"

// Integrates the volume along the ray to each pixel. With `interpolate` the volume is sampled
// through a texture; without, voxels are boxes and each counts by the ray's length in it.
void project_views(const Geometry& geometry, const float* volume, const float* angles, int views,
                   bool interpolate, float* projections);
