#include <pybind11/pybind11.h>
PYBIND11_MODULE(_plain, m) { m.attr("unit") = pybind11::module_::import("units").attr("MILLIMETRE"); }
