#include "histogram.h"

#include <random>

#include "../support/expect.h"

int main() {
  std::mt19937 random(1);
  // No input, less than a block, and many blocks with a ragged end.
  for (const std::size_t size : {0, 1, 255, 100003}) {
    std::vector<std::uint8_t> bytes(size);
    std::vector<unsigned long long> expected(256);
    for (auto& byte : bytes) {
      byte = static_cast<std::uint8_t>(random());
      ++expected[byte];
    }
    EXPECT(histogram(bytes) == expected);
  }
  // Every thread contends for the same bin.
  EXPECT(histogram(std::vector<std::uint8_t>(50000, 7))[7] == 50000);
}
