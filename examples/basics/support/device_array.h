// Owned GPU memory, and CUDA errors as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// Throws unless `status` is success. `doing` completes the words "CUDA error while".
inline void check_cuda(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA error while ") + doing + ": " +
                             cudaGetErrorString(status));
  }
}

constexpr unsigned kBlockSize = 256;

// The number of blocks that gives each of `count` items a thread. A launch needs at least one.
inline unsigned blocks_for(std::size_t count) {
  return count == 0 ? 1 : static_cast<unsigned>((count - 1) / kBlockSize + 1);
}

// An array on the current device.
template <typename T>
class DeviceArray {
 public:
  // An array of `size` elements whose bytes are zero.
  explicit DeviceArray(std::size_t size) : size_(size) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes()), "allocating memory");
    data_.reset(static_cast<T*>(memory));
    check_cuda(cudaMemset(memory, 0, bytes()), "clearing memory");
  }

  explicit DeviceArray(const std::vector<T>& host) : DeviceArray(host.size()) {
    check_cuda(cudaMemcpy(data(), host.data(), bytes(), cudaMemcpyHostToDevice),
               "copying to the device");
  }

  // Waits for the default stream, so it also reports the failure of an earlier kernel.
  std::vector<T> to_host() const {
    std::vector<T> host(size_);
    check_cuda(cudaMemcpy(host.data(), data(), bytes(), cudaMemcpyDeviceToHost),
               "copying from the device");
    return host;
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(T* memory) const { cudaFree(memory); }
  };

  std::size_t bytes() const { return size_ * sizeof(T); }

  std::size_t size_;
  std::unique_ptr<T, Free> data_;
};
