#undef NDEBUG
#include <cuda_runtime_api.h>

#include <cassert>
#include <cstdlib>
#include <fstream>
#include <string>

#include "vendor/library.h"

#if defined(LOCAL) || defined(FROM_HIDDEN) || defined(FOR_HOST) || __has_include("hidden.h")
#error "something private to the library reached its dependent"
#endif

extern "C" int from_linkopts();

int main() {
  assert(sum_of_settings() == 111111);
  assert(std::string(greeting()) == "hello, $USER" && std::string(GREETING) == greeting());
  assert(runtime_version() == CUDART_VERSION);
  assert(from_linkopts() == 10);
  assert(std::getenv("REGISTERED") != nullptr);
  assert(std::ifstream("tests/rules/attributes/data.txt").good());
}
