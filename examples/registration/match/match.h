// Block matching on the GPU.
#pragma once

#include <array>
#include <vector>

#include "examples/registration/volume/volume.h"

namespace reg {

// A point, and where it was found in another volume.
struct Match {
  std::array<double, 3> from, to;
};

// Covers `reference` with blocks of 6^3 voxels, takes the half with the most contrast, and looks
// for each in `warped`, up to three voxels away, by normalised cross-correlation. Both volumes have
// one shape. NaN marks a voxel with no data.
std::vector<Match> match_blocks(const Volume& reference, const Volume& warped);

}  // namespace reg
