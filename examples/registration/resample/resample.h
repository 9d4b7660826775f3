// Warping and shrinking of volumes on the GPU.
#pragma once

#include "examples/registration/volume/volume.h"

namespace reg {

// Cubic is the interpolating B-spline.
enum class Interpolation { Nearest, Trilinear, Cubic };

// Returns a volume of the given shape whose voxel x is source(transform x), or `padding` where that
// point is outside the source.
Volume resample(const Volume& source, const Affine& transform, const Shape& shape,
                Interpolation interpolation, float padding);

// Returns the next level of a Gaussian pyramid: blurred by one voxel, then every other voxel.
Volume downsample(const Volume& source);

}  // namespace reg
