#include <nvvm.h>
int main() {
  int major = 0, minor = 0;
  return nvvmVersion(&major, &minor) != NVVM_SUCCESS || major < 1;
}
