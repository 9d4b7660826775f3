#pragma once

#include <cstdint>
#include <vector>

// Counts on the GPU how often each of the 256 byte values occurs.
std::vector<unsigned long long> histogram(const std::vector<std::uint8_t>& bytes);
