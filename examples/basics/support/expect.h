// The one assertion that the C++ tests of the examples need.
#pragma once

#include <cstdio>
#include <cstdlib>

// Unlike assert, this stays in an optimised build.
#define EXPECT(condition)                                                           \
  do {                                                                              \
    if (!(condition)) {                                                             \
      std::fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition); \
      std::exit(EXIT_FAILURE);                                                      \
    }                                                                               \
  } while (false)
