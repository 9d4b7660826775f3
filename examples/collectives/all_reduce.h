#pragma once

#include <vector>

// The number of GPUs that this process can see.
int gpu_count();

// Puts shards[i] on GPU i, averages the shards element by element across the GPUs, as data-parallel
// training does with gradients, and returns what each GPU then holds. One GPU is enough.
std::vector<std::vector<float>> all_reduce_mean(const std::vector<std::vector<float>>& shards);
