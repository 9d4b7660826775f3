#include <Python.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "module"};

PyMODINIT_FUNC PyInit_module(void) { return PyModuleDef_Init(&definition); }
