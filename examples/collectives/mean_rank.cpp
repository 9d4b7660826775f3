// Gives each GPU its own number, and prints the mean that each of them arrives at.
#include <exception>
#include <iostream>

#include "all_reduce.h"

int main() try {
  std::vector<std::vector<float>> shards;
  for (int rank = 0; rank < gpu_count(); ++rank) shards.push_back({rank + 1.0f});
  const auto means = all_reduce_mean(shards);
  for (std::size_t rank = 0; rank < means.size(); ++rank) {
    std::cout << "GPU " << rank << ": " << shards[rank][0] << " -> " << means[rank][0] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "mean_rank: " << error.what() << '\n';
  return 1;
}
