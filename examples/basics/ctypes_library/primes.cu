// A library with a C interface and no Python in it.
#include <exception>

#include "../support/device_array.h"

namespace {

__global__ void count_by_trial_division(unsigned limit, unsigned* count) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n < 2 || n >= limit) return;
  for (unsigned divisor = 2; divisor <= n / divisor; ++divisor) {
    if (n % divisor == 0) return;
  }
  atomicAdd(count, 1u);
}

}  // namespace

// Counts the primes below `limit`. Returns null, or what went wrong, since no exception can pass
// through C. The text lasts until the thread's next call.
extern "C" const char* count_primes(unsigned limit, unsigned* result) try {
  *result = 0;
  if (limit <= 2) return nullptr;
  DeviceArray<unsigned> count(1);
  count_by_trial_division<<<blocks_for(limit), kBlockSize>>>(limit, count.data());
  check_cuda(cudaGetLastError(), "counting primes");
  *result = count.to_host()[0];
  return nullptr;
} catch (const std::exception& error) {
  thread_local std::string message;
  message = error.what();
  return message.c_str();
}
