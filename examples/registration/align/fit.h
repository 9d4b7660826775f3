#pragma once

#include <array>
#include <vector>

#include "examples/registration/match/match.h"
#include "examples/registration/volume/volume.h"

namespace reg {

std::array<double, 3> transform_point(const Affine& transform, const std::array<double, 3>& point);

// Least trimmed squares: the transform that best fits the half of the matches that it fits best.
// Throws if there are too few of them, or if they lie in one plane.
Affine fit_trimmed(std::vector<Match> matches);

}  // namespace reg
