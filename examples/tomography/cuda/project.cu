#include "project.h"

#include <cmath>

#include "device.cuh"

namespace {

// A ray in voxel units, in which the volume is the cube [0, voxels]^3, cut to that cube.
struct Ray {
  float start[3], direction[3];
  float length;  // Not positive for a ray that misses.

  __device__ Ray(const Geometry& g, float angle, int row, int column) {
    const float c = cosf(angle), s = sinf(angle);
    const float u = (column - (g.columns - 1) / 2.0f) * g.pixel_size;
    const float v = (row - (g.rows - 1) / 2.0f) * g.pixel_size;
    const float d = g.source_to_detector, norm = sqrtf(d * d + u * u + v * v);
    const float source[3] = {g.source_to_axis * c, g.source_to_axis * s, 0};
    const float towards[3] = {-d * c - u * s, -d * s + u * c, v};

    float enter = 0, leave = INFINITY;
    for (int axis = 0; axis < 3; ++axis) {
      start[axis] = source[axis] / g.voxel_size + g.voxels / 2.0f;
      direction[axis] = towards[axis] / norm;
      // A zero direction gives infinities of the right signs.
      const float low = -start[axis] / direction[axis];
      const float high = (g.voxels - start[axis]) / direction[axis];
      enter = fmaxf(enter, fminf(low, high));
      leave = fminf(leave, fmaxf(low, high));
    }
    for (int axis = 0; axis < 3; ++axis) start[axis] += enter * direction[axis];
    length = leave - enter;
  }
};

// Walks from one voxel face to the next.
struct Traverse {
  const float* volume;

  __device__ float operator()(const Ray& ray, int side) const {
    int cell[3];
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = min(max(static_cast<int>(ray.start[axis]), 0), side - 1);
    }
    float sum = 0;
    for (float t = 0; t < ray.length;) {
      float next = ray.length;
      int crossed = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const float d = ray.direction[axis];
        const float face = (cell[axis] + (d > 0) - ray.start[axis]) / d;
        if (d != 0 && face < next) next = face, crossed = axis;
      }
      sum += (next - t) *
             volume[(static_cast<std::size_t>(cell[2]) * side + cell[1]) * side + cell[0]];
      t = next;
      cell[crossed] += ray.direction[crossed] > 0 ? 1 : -1;
      if (cell[crossed] < 0 || cell[crossed] >= side) break;
    }
    return sum;
  }
};

// The midpoint rule, with at least two samples to a voxel.
struct Sample {
  cudaTextureObject_t texture;

  __device__ float operator()(const Ray& ray, int side) const {
    const int count = static_cast<int>(ceilf(2 * ray.length));
    const float step = ray.length / count;
    float sum = 0;
    for (int i = 0; i < count; ++i) {
      float at[3];
      for (int axis = 0; axis < 3; ++axis) {
        at[axis] = (ray.start[axis] + (i + 0.5f) * step * ray.direction[axis]) / side;
      }
      sum += tex3D<float>(texture, at[0], at[1], at[2]);
    }
    return sum * step;
  }
};

template <typename Integrate>
__global__ void project_pixels(Geometry g, Integrate integrate, const float* angles, float* out) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const std::size_t view = blockIdx.z;
  if (column >= g.columns || row >= g.rows) return;
  const Ray ray(g, angles[view], row, column);
  out[(view * g.rows + row) * g.columns + column] =
      ray.length > 0 ? integrate(ray, g.voxels) * g.voxel_size : 0;
}

template <typename Integrate>
void run(const Geometry& g, Integrate integrate, const float* angles, int views,
         float* projections) {
  const Buffer device_angles(views, angles);
  const Buffer out(static_cast<std::size_t>(views) * g.rows * g.columns, nullptr);
  const Launch launch(views, g.rows, g.columns);
  project_pixels<<<launch.grid, launch.block>>>(g, integrate, device_angles.get(), out.get());
  require(cudaGetLastError());
  out.download(projections);
}

}  // namespace

void project_views(const Geometry& geometry, const float* volume, const float* angles, int views,
                   bool interpolate, float* projections) {
  if (interpolate) {
    const Texture texture(geometry.voxels, volume);
    run(geometry, Sample{texture.get()}, angles, views, projections);
  } else {
    const std::size_t side = geometry.voxels;
    const Buffer voxels(side * side * side, volume);
    run(geometry, Traverse{voxels.get()}, angles, views, projections);
  }
}
