#include "backproject.h"

#include "device.cuh"

namespace {

// Interpolates one projection, which is zero outside the detector.
__device__ float bilinear(const Geometry& g, const float* pixels, float row, float column) {
  if (!(row > -1 && row < g.rows && column > -1 && column < g.columns)) return 0;
  const int top = static_cast<int>(floorf(row)), left = static_cast<int>(floorf(column));
  float sum = 0;
  for (int r = max(top, 0); r <= min(top + 1, g.rows - 1); ++r) {
    for (int c = max(left, 0); c <= min(left + 1, g.columns - 1); ++c) {
      sum += (1 - fabsf(row - r)) * (1 - fabsf(column - c)) * pixels[r * g.columns + c];
    }
  }
  return sum;
}

__global__ void backproject_voxels(Geometry g, const float* projections, const float* angles,
                                   int views, bool weighted, float* volume) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  const std::size_t k = blockIdx.z;
  if (i >= g.voxels || j >= g.voxels) return;
  const float middle = (g.voxels - 1) / 2.0f;
  const float x = (i - middle) * g.voxel_size, y = (j - middle) * g.voxel_size;
  const float z = (k - middle) * g.voxel_size;

  float sum = 0;
  for (int view = 0; view < views; ++view, projections += g.rows * g.columns) {
    const float c = cosf(angles[view]), s = sinf(angles[view]);
    const float depth = g.source_to_axis - x * c - y * s;
    const float zoom = g.source_to_detector / (depth * g.pixel_size);
    const float weight = weighted ? g.source_to_axis / depth : 1;
    sum += weight * weight *
           bilinear(g, projections, z * zoom + (g.rows - 1) / 2.0f,
                    (y * c - x * s) * zoom + (g.columns - 1) / 2.0f);
  }
  volume[(k * g.voxels + j) * g.voxels + i] = sum;
}

}  // namespace

void backproject_views(const Geometry& geometry, const float* projections, const float* angles,
                       int views, bool weighted, float* volume) {
  const std::size_t side = geometry.voxels;
  const Buffer pixels(static_cast<std::size_t>(views) * geometry.rows * geometry.columns,
                      projections);
  const Buffer device_angles(views, angles), out(side * side * side, nullptr);
  const Launch launch(geometry.voxels, geometry.voxels, geometry.voxels);
  backproject_voxels<<<launch.grid, launch.block>>>(geometry, pixels.get(), device_angles.get(),
                                                    views, weighted, out.get());
  require(cudaGetLastError());
  out.download(volume);
}
