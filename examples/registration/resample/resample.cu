#include "examples/registration/resample/resample.h"

#include <algorithm>

#include "examples/basics/support/device_array.h"
#include "examples/registration/volume/grid.cuh"

namespace reg {
namespace {

struct Matrix {
  double entries[12];
};

// Writes, for each voxel, the three coordinates at which to sample the source.
__global__ void affine_field(Grid grid, Matrix matrix, float* field) {
  const int voxel = thread_index();
  if (voxel >= grid.size()) return;
  for (int row = 0; row < 3; ++row) {
    double sum = matrix.entries[4 * row + 3];
    for (int axis = 0; axis < 3; ++axis) {
      sum += matrix.entries[4 * row + axis] * grid.coordinate(voxel, axis);
    }
    field[3 * voxel + row] = static_cast<float>(sum);
  }
}

// Turns each line of samples along an axis into the coefficients of the cubic B-spline through
// them. Inverting the filter (1 4 1) / 6 takes one recursion forward and one backward.
__global__ void spline_coefficients(Grid grid, int axis, float* voxels) {
  constexpr float kPole = -0.26794919f;  // sqrt(3) - 2
  constexpr int kHorizon = 16;           // The pole's later powers are below float's precision.
  const int n = grid.side[axis], stride = grid.stride(axis), number = thread_index();
  if (n == 1 || number >= grid.size() / n) return;
  float* line = voxels + number / stride * stride * n + number % stride;

  float state = 0;
  for (int i = kHorizon; i > 0; --i)
    state = 6 * line[grid.mirror(i, axis) * stride] + kPole * state;
  for (int i = 0; i < n; ++i) line[i * stride] = state = 6 * line[i * stride] + kPole * state;

  state = kPole / (kPole * kPole - 1) * (state + kPole * line[(n - 2) * stride]);
  line[(n - 1) * stride] = state;
  for (int i = n - 2; i >= 0; --i) line[i * stride] = state = kPole * (state - line[i * stride]);
}

// The B-spline of degree kTaps - 1, at a distance of at most kTaps / 2 from its centre.
template <int kTaps>
__device__ float spline(float x) {
  if (kTaps == 1) return 1;
  if (kTaps == 2) return 1 - x;
  return x < 1 ? 2.0f / 3 - x * x * (1 - x / 2) : (2 - x) * (2 - x) * (2 - x) / 6;
}

template <int kTaps>
__global__ void interpolate(Grid grid, const float* source, const float* field, int size,
                            float padding, float* result) {
  const int voxel = thread_index();
  if (voxel >= size) return;
  int taps[3][kTaps];
  float weights[3][kTaps];
  for (int axis = 0; axis < 3; ++axis) {
    const float x = field[3 * voxel + axis];
    if (!(x >= 0 && x <= grid.side[axis] - 1)) {
      result[voxel] = padding;
      return;
    }
    const int first = static_cast<int>(floorf(x + 1 - kTaps / 2.0f));
    for (int tap = 0; tap < kTaps; ++tap) {
      taps[axis][tap] = grid.mirror(first + tap, axis);
      weights[axis][tap] = spline<kTaps>(fabsf(x - (first + tap)));
    }
  }
  float sum = 0;
  for (int i = 0; i < kTaps; ++i) {
    for (int j = 0; j < kTaps; ++j) {
      for (int k = 0; k < kTaps; ++k) {
        sum += weights[0][i] * weights[1][j] * weights[2][k] *
               source[grid.index(taps[0][i], taps[1][j], taps[2][k])];
      }
    }
  }
  result[voxel] = sum;
}

}  // namespace

Volume resample(const Volume& source, const Affine& transform, const Shape& shape,
                Interpolation interpolation, float padding) {
  const std::size_t size = voxel_count(shape);
  Matrix matrix;
  std::copy(transform.begin(), transform.end(), matrix.entries);
  DeviceArray<float> field(3 * size);
  affine_field<<<blocks_for(size), kBlockSize>>>(Grid(shape), matrix, field.data());

  const Grid grid(source.shape());
  DeviceArray<float> samples(source.voxels());
  if (interpolation == Interpolation::Cubic) {
    for (int axis = 0; axis < 3; ++axis) {
      const unsigned blocks = blocks_for(grid.size() / grid.side[axis]);
      spline_coefficients<<<blocks, kBlockSize>>>(grid, axis, samples.data());
    }
  }

  DeviceArray<float> result(size);
  const auto kernel = interpolation == Interpolation::Nearest     ? interpolate<1>
                      : interpolation == Interpolation::Trilinear ? interpolate<2>
                                                                  : interpolate<4>;
  kernel<<<blocks_for(size), kBlockSize>>>(grid, samples.data(), field.data(),
                                           static_cast<int>(size), padding, result.data());
  check_cuda(cudaGetLastError(), "resampling");
  return Volume(shape, result.to_host().data(), size);
}

}  // namespace reg
