#pragma once

#include <cstdint>
#include <vector>

// Plays Conway's Game of Life on a board whose edges wrap around. A cell is 0 or 1.
std::vector<std::uint8_t> play_life(const std::vector<std::uint8_t>& board, int rows, int columns,
                                    unsigned generations);
