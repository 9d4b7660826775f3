#pragma once

#include <vector>

// Evaluates a polynomial, constant term first, at 0, 1, ..., count - 1.
std::vector<double> tabulate(const std::vector<double>& coefficients, int count);
