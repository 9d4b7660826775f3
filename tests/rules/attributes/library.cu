#include <deep/Extensionless>

#include "body.cu"
#include "generated.h"
#include "hidden.h"
#include "vendor/library.h"

#ifndef FROM_HIDDEN
#error "the defines of implementation_deps did not arrive"
#endif

__global__ void kernel() {}

int sum_of_settings() {
  return hidden_value() + LOCAL + kGenerated + FOR_NVCC + FOR_HOST + kExtensionless;
}

int runtime_version() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  return version;
}
