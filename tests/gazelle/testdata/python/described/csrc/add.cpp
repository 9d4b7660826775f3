#include <pybind11/pybind11.h>
int add();
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("add", add); }
