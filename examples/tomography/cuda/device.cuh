// GPU resources that both modules use. Failures are thrown, and Cython makes them RuntimeError.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>

// Throws with CUDA's own description unless `status` is success.
void require(cudaError_t status);

// Floats in device memory.
class Buffer {
 public:
  // Copies from `host` unless that is null.
  Buffer(std::size_t count, const float* host);

  float* get() const { return memory_.get(); }
  void download(float* host) const;

 private:
  std::size_t bytes_;
  std::unique_ptr<float, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

// A cube of floats that the hardware interpolates trilinearly, and that is zero outside.
class Texture {
 public:
  Texture(int side, const float* host);
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture();

  cudaTextureObject_t get() const { return object_; }

 private:
  std::unique_ptr<cudaArray, cudaError_t (*)(cudaArray_t)> array_{nullptr, cudaFreeArray};
  cudaTextureObject_t object_ = 0;
};

// A launch with one thread for each entry of an array of shape [depth][height][width].
struct Launch {
  dim3 grid, block;

  Launch(int depth, int height, int width)
      : grid((width + 15) / 16, (height + 15) / 16, depth), block(16, 16) {}
};
