#include <algorithm>
#include <chrono>
#include <complex>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <stdexcept>
#include <string>
#include <valarray>
#include <variant>
#include <vector>

int main() {
  using namespace std::literals;
  std::map<std::string, int> counts{{"b"s, 1}};
  counts["a"] = std::max({1, 3, 2});
  for (const auto& [word, count] : counts) std::cout << word << '=' << count << ' ';

  std::vector<std::variant<double, std::string>> values{2.5, "text"};
  std::cout << "| ";
  for (const auto& value : values) std::visit([](const auto& x) { std::cout << x << ' '; }, value);

  std::cout << "| " << (1s + 500ms).count() << " | " << (1.0 + 1i) * (1.0 + 1i);
  try {
    throw std::runtime_error(*std::make_unique<std::string>("caught"));
  } catch (const std::exception& error) {
    std::cout << " | " << error.what() << std::endl;
  }
}
