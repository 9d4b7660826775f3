// Images and transforms. A coordinate is an array index, slowest axis first, as in NumPy.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace reg {

using Shape = std::array<int, 3>;

// The top three rows of a 4 x 4 matrix, row after row.
using Affine = std::array<double, 12>;

// A three-dimensional image in host memory.
class Volume {
 public:
  // Copies `size` voxels. Throws unless each side is positive and they fill the shape.
  Volume(const Shape& shape, const float* voxels, std::size_t size);

  const Shape& shape() const { return shape_; }
  const std::vector<float>& voxels() const { return voxels_; }

 private:
  Shape shape_;
  std::vector<float> voxels_;
};

// The number of voxels in a shape. Throws unless it is from 1 to 2^29.
std::size_t voxel_count(const Shape& shape);

}  // namespace reg
