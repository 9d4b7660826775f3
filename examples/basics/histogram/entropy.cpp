// Prints the entropy of the standard input, in bits per byte.
#include <cmath>
#include <exception>
#include <iostream>
#include <iterator>

#include "histogram.h"

int main() try {
  const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(std::cin), {});
  double entropy = 0;
  for (const auto count : histogram(bytes)) {
    if (count == 0) continue;
    const double share = static_cast<double>(count) / static_cast<double>(bytes.size());
    entropy -= share * std::log2(share);
  }
  std::cout << bytes.size() << " bytes, " << entropy << " bits per byte\n";
} catch (const std::exception& error) {
  std::cerr << "entropy: " << error.what() << '\n';
  return 1;
}
