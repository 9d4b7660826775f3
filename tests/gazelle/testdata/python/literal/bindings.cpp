#include <nanobind/nanobind.h>
int answer();
NB_MODULE(_native, m) { m.def("answer", answer); }
