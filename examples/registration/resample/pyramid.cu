#include <utility>

#include "examples/basics/support/device_array.h"
#include "examples/registration/resample/resample.h"
#include "examples/registration/volume/grid.cuh"

namespace reg {
namespace {

// Blurs along one axis, at every other voxel of that axis.
__global__ void halve_axis(Grid from, const float* source, int axis, Grid to, float* result) {
  constexpr int kRadius = 4;
  const int voxel = thread_index();
  if (voxel >= to.size()) return;
  int at[3] = {to.coordinate(voxel, 0), to.coordinate(voxel, 1), to.coordinate(voxel, 2)};
  const int centre = 2 * at[axis];
  float sum = 0, total = 0;
  for (int offset = -kRadius; offset <= kRadius; ++offset) {
    const float weight = expf(-0.5f * offset * offset);
    at[axis] = from.mirror(centre + offset, axis);
    sum += weight * source[from.index(at[0], at[1], at[2])];
    total += weight;
  }
  result[voxel] = sum / total;
}

}  // namespace

Volume downsample(const Volume& source) {
  Shape shape = source.shape();
  DeviceArray<float> voxels(source.voxels());
  for (int axis = 0; axis < 3; ++axis) {
    const Grid from(shape);
    shape[axis] = (shape[axis] + 1) / 2;
    DeviceArray<float> halved(voxel_count(shape));
    halve_axis<<<blocks_for(halved.size()), kBlockSize>>>(from, voxels.data(), axis, Grid(shape),
                                                          halved.data());
    check_cuda(cudaGetLastError(), "downsampling");
    voxels = std::move(halved);
  }
  return Volume(shape, voxels.to_host().data(), voxels.size());
}

}  // namespace reg
