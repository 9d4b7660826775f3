#include "eigenvalue.h"

#include <algorithm>
#include <cmath>

#include "../support/expect.h"

int main() {
  // The matrix min(i, j) has the largest eigenvalue 1 / (2 sin(pi / (4n + 2)))^2.
  const int n = 100;
  std::vector<double> matrix;
  for (int i = 1; i <= n; ++i) {
    for (int j = 1; j <= n; ++j) matrix.push_back(std::min(i, j));
  }
  const double expected = std::pow(2 * std::sin(std::acos(-1.0) / (4 * n + 2)), -2);
  EXPECT(std::abs(largest_eigenvalue(matrix, n, 15) / expected - 1) < 1e-12);
}
