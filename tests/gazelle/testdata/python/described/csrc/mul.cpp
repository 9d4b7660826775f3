#include <torch/library.h>
#include "shared.h"
TORCH_LIBRARY(pkg, m) { m.def("mul() -> ()"); }
