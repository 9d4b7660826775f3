#include <cmath>
#include <random>
#include <stdexcept>

#include "examples/basics/support/expect.h"
#include "examples/registration/align/fit.h"

namespace {

constexpr reg::Affine kTruth = {1.1, 0.1, 0, 3, -0.1, 0.9, 0.2, -2, 0, 0.05, 1, 0.5};

bool refused(const std::vector<reg::Match>& matches) try {
  reg::fit_trimmed(matches);
  return false;
} catch (const std::runtime_error&) {
  return true;
}

}  // namespace

int main() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> coordinate(0, 64);
  const auto point = [&] {
    return std::array{coordinate(random), coordinate(random), coordinate(random)};
  };

  // A third of the matches point anywhere, and must not move the result at all.
  std::vector<reg::Match> matches(300);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    matches[i].from = point();
    matches[i].to = i % 3 == 0 ? point() : reg::transform_point(kTruth, matches[i].from);
  }
  const reg::Affine found = reg::fit_trimmed(matches);
  for (std::size_t i = 0; i < found.size(); ++i) EXPECT(std::abs(found[i] - kTruth[i]) < 1e-9);

  EXPECT(refused({}));
  for (reg::Match& match : matches) match.from[2] = 7;
  EXPECT(refused(matches));
}
