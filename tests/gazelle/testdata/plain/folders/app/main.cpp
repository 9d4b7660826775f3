#include <cuda_runtime.h>

#include "folders/core/scale.h"
#include "interface/api.h"
#include <shapes/area.h>
#include "legacy.h"
#include <tiny/Dense>
int undeclared_elsewhere();
int main() {
  scale(nullptr);
  return api() + area() + LEGACY + TINY + undeclared_elsewhere() + cudaGetLastError();
}
