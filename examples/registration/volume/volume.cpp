#include "examples/registration/volume/volume.h"

#include <stdexcept>
#include <string>

namespace reg {

std::size_t voxel_count(const Shape& shape) {
  // Kernels index with int, and a deformation field has three entries for each voxel.
  constexpr std::size_t kLimit = std::size_t{1} << 29;
  std::size_t count = 1;
  for (const int side : shape) {
    if (side < 1 || count > kLimit / side) {
      throw std::invalid_argument("a volume must have from 1 to 2^29 voxels, not " +
                                  std::to_string(shape[0]) + " x " + std::to_string(shape[1]) +
                                  " x " + std::to_string(shape[2]));
    }
    count *= side;
  }
  return count;
}

Volume::Volume(const Shape& shape, const float* voxels, std::size_t size) : shape_(shape) {
  if (size != voxel_count(shape)) {
    throw std::invalid_argument("the shape needs " + std::to_string(voxel_count(shape)) +
                                " voxels, not " + std::to_string(size));
  }
  voxels_.assign(voxels, voxels + size);
}

}  // namespace reg
