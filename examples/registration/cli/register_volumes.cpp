// Aligns two volumes, stored as bare 32-bit floats, and prints the transform.
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "examples/registration/align/align.h"
#include "examples/registration/resample/resample.h"

namespace {

int parse_side(const std::string& text) {
  int side = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, side);
  if (error != std::errc() || stop != end) {
    throw std::invalid_argument("a side must be a whole number, not '" + text + "'");
  }
  return side;
}

reg::Volume read_volume(const std::string& path, const reg::Shape& shape) {
  const std::size_t count = reg::voxel_count(shape), bytes = count * sizeof(float);
  if (const auto size = std::filesystem::file_size(path); size != bytes) {
    throw std::invalid_argument(path + " has " + std::to_string(size) +
                                " bytes, but the shape needs " + std::to_string(bytes));
  }
  std::vector<float> voxels(count);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(voxels.data()), bytes)) {
    throw std::runtime_error("cannot read " + path);
  }
  return reg::Volume(shape, voxels.data(), count);
}

void write_volume(const std::string& path, const reg::Volume& volume) {
  const std::vector<float>& voxels = volume.voxels();
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(voxels.data()), voxels.size() * sizeof(float));
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 7) {
    std::cerr << "usage: register_volumes DEPTH HEIGHT WIDTH REFERENCE FLOATING OUTPUT\n";
    return 2;
  }
  const reg::Shape shape = {parse_side(argv[1]), parse_side(argv[2]), parse_side(argv[3])};
  const reg::Volume reference = read_volume(argv[4], shape), floating = read_volume(argv[5], shape);
  const reg::Affine transform = reg::align(reference, floating);
  write_volume(argv[6], reg::resample(floating, transform, shape, reg::Interpolation::Cubic, 0));
  for (std::size_t i = 0; i < transform.size(); ++i) {
    std::cout << transform[i] << (i % 4 == 3 ? '\n' : ' ');
  }
} catch (const std::exception& error) {
  std::cerr << "register_volumes: " << error.what() << '\n';
  return 1;
}
