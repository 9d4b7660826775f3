#include <cstdlib>

// Nothing refers to this file.
static const int registered = setenv("REGISTERED", "yes", 1);
