// Index arithmetic for kernels.
#pragma once

#include "examples/registration/volume/volume.h"

namespace reg {

struct Grid {
  int side[3];

  explicit Grid(const Shape& shape) : side{shape[0], shape[1], shape[2]} {}

  __host__ __device__ int size() const { return side[0] * side[1] * side[2]; }

  __host__ __device__ int stride(int axis) const {
    return axis == 0 ? side[1] * side[2] : axis == 1 ? side[2] : 1;
  }

  __host__ __device__ int index(int i, int j, int k) const {
    return (i * side[1] + j) * side[2] + k;
  }

  __host__ __device__ int coordinate(int index, int axis) const {
    return index / stride(axis) % side[axis];
  }

  // Reflects a coordinate about the first and the last voxel until it lies between them.
  __device__ int mirror(int coordinate, int axis) const {
    const int period = 2 * side[axis] - 2;
    if (period == 0) return 0;
    coordinate = abs(coordinate) % period;
    return min(coordinate, period - coordinate);
  }
};

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace reg
