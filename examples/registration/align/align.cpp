#include "examples/registration/align/align.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "examples/registration/align/fit.h"
#include "examples/registration/match/match.h"
#include "examples/registration/resample/resample.h"

namespace reg {

Affine align(const Volume& reference, const Volume& floating) {
  constexpr int kCoarsestSide = 32;  // A smaller volume has too few blocks.
  constexpr int kRounds = 5;
  constexpr float kNoData = std::numeric_limits<float>::quiet_NaN();

  Affine transform = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  const Shape& shape = reference.shape();
  if (*std::min_element(shape.begin(), shape.end()) >= 2 * kCoarsestSide) {
    transform = align(downsample(reference), downsample(floating));
    for (int row = 0; row < 3; ++row) transform[4 * row + 3] *= 2;
  }
  for (int round = 0; round < kRounds; ++round) {
    const Volume warped = resample(floating, transform, shape, Interpolation::Trilinear, kNoData);
    std::vector<Match> matches = match_blocks(reference, warped);
    for (Match& match : matches) match.to = transform_point(transform, match.to);
    transform = fit_trimmed(std::move(matches));
  }
  return transform;
}

}  // namespace reg
