#include "all_reduce.h"

#include "examples/basics/support/expect.h"

int main() {
  // Rank r holds i + 2r at index i, so the mean there is i + ranks - 1, exactly.
  const int ranks = gpu_count(), size = 10007;
  std::vector<std::vector<float>> shards(ranks);
  std::vector<float> expected;
  for (int i = 0; i < size; ++i) {
    for (int rank = 0; rank < ranks; ++rank) shards[rank].push_back(i + 2 * rank);
    expected.push_back(i + ranks - 1);
  }
  EXPECT(all_reduce_mean(shards) == std::vector(ranks, expected));
}
