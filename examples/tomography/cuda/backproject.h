#pragma once

#include "geometry.h"

// Gives each voxel the sum, over the views, of the projection at its shadow. With `weighted`, a
// view counts by (source_to_axis / the voxel's depth along the central ray)^2, as FDK needs.
void backproject_views(const Geometry& geometry, const float* projections, const float* angles,
                       int views, bool weighted, float* volume);
