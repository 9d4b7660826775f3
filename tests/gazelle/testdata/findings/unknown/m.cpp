#include <glm/glm.hpp>
PYBIND11_MODULE(m, m) {}
