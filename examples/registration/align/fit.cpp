#include "examples/registration/align/fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace reg {
namespace {

// Least squares over the first `count` matches, by Gauss-Jordan elimination of the normal
// equations. Their matrix is positive semi-definite, so no pivoting is needed.
Affine fit(const std::vector<Match>& matches, std::size_t count) {
  double system[4][7] = {};
  for (std::size_t m = 0; m < count; ++m) {
    const auto& [from, to] = matches[m];
    const double row[7] = {from[0], from[1], from[2], 1, to[0], to[1], to[2]};
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 7; ++j) system[i][j] += row[i] * row[j];
    }
  }
  const double diagonal[4] = {system[0][0], system[1][1], system[2][2], system[3][3]};
  for (int pivot = 0; pivot < 4; ++pivot) {
    if (!(system[pivot][pivot] > 1e-10 * diagonal[pivot])) {
      throw std::runtime_error(
          "too few blocks match to fix a transform: the volumes must have detail and overlap");
    }
    for (int i = 0; i < 4; ++i) {
      if (i == pivot) continue;
      const double factor = system[i][pivot] / system[pivot][pivot];
      for (int j = 0; j < 7; ++j) system[i][j] -= factor * system[pivot][j];
    }
  }
  Affine transform;
  for (int row = 0; row < 3; ++row) {
    for (int i = 0; i < 4; ++i) transform[4 * row + i] = system[i][4 + row] / system[i][i];
  }
  return transform;
}

double squared_error(const Affine& transform, const Match& match) {
  const auto moved = transform_point(transform, match.from);
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += std::pow(moved[axis] - match.to[axis], 2);
  return sum;
}

}  // namespace

std::array<double, 3> transform_point(const Affine& transform, const std::array<double, 3>& point) {
  std::array<double, 3> moved;
  for (int row = 0; row < 3; ++row) {
    const double* entries = &transform[4 * row];
    moved[row] = entries[0] * point[0] + entries[1] * point[1] + entries[2] * point[2] + entries[3];
  }
  return moved;
}

Affine fit_trimmed(std::vector<Match> matches) {
  constexpr int kMaxRounds = 30;
  const std::size_t kept = matches.size() / 2;
  Affine transform = fit(matches, matches.size());
  double previous = std::numeric_limits<double>::infinity();
  // Choosing the best half and fitting to it both lower the trimmed error, so this settles.
  for (int round = 0; round < kMaxRounds; ++round) {
    std::nth_element(matches.begin(), matches.begin() + kept, matches.end(),
                     [&](const Match& a, const Match& b) {
                       return squared_error(transform, a) < squared_error(transform, b);
                     });
    transform = fit(matches, kept);
    double error = 0;
    for (std::size_t m = 0; m < kept; ++m) error += squared_error(transform, matches[m]);
    if (error >= 0.999 * previous) break;
    previous = error;
  }
  return transform;
}

}  // namespace reg
