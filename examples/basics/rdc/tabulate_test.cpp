#include "tabulate.h"

#include "../support/expect.h"

int main() {
  const std::vector<double> values = tabulate({5, -3, 2}, 1000);
  EXPECT(values.size() == 1000);
  for (int x = 0; x < 1000; ++x) EXPECT(values[x] == 5 - 3 * x + 2 * x * x);
}
