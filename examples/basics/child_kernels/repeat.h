#pragma once

#include <vector>

// Returns counts[0] times 0, then counts[1] times 1, and so on.
std::vector<int> repeat_indices(const std::vector<unsigned>& counts);
