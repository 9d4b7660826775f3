#include "repeat.h"

#include "../support/expect.h"

int main() {
  std::vector<int> expected = {0, 0, 2};
  expected.insert(expected.end(), 1000, 3);
  EXPECT(repeat_indices({2, 0, 1, 1000}) == expected);
}
