// The runtime comes from libcudart.so, and NCCL is at least as new as its header.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nccl.h>

#include <cstring>

#include "examples/basics/support/expect.h"

int main() {
  // The text of an error lies in whichever file holds the runtime that this program calls.
  Dl_info runtime;
  EXPECT(dladdr(cudaGetErrorName(cudaErrorInvalidValue), &runtime) != 0);
  EXPECT(std::strstr(runtime.dli_fname, "libcudart.so") != nullptr);

  int version = 0;
  EXPECT(ncclGetVersion(&version) == ncclSuccess);
  EXPECT(version >= NCCL_VERSION_CODE);
}
