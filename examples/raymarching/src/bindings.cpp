#include <torch/extension.h>

#include "raymarching.h"

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("intersect_box", &intersect_box, "Where rays enter and leave a cube");
  m.def("morton_encode", &morton_encode, "Cell coordinates to Morton codes");
  m.def("morton_decode", &morton_decode, "Morton codes to cell coordinates");
  m.def("pack_occupancy", &pack_occupancy, "One bit for each density");
  m.def("march", &march, "All samples of rays in occupied cells");
  m.def("composite_forward", &composite_forward, "Samples to pixels");
  m.def("composite_backward", &composite_backward, "The gradients of composite_forward");
  m.def("march_step", &march_step, "The next few samples of each ray");
  m.def("composite_step", &composite_step, "Adds a few samples to each pixel");
}
