#pragma once

#include <vector>

// Estimates the largest eigenvalue of a symmetric n x n matrix with positive entries, by power
// iteration.
double largest_eigenvalue(const std::vector<double>& matrix, int n, int iterations);
