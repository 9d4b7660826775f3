#include <Python.h>

#if Py_LIMITED_API != 0x030A0000
#error "limited_api did not arrive"
#endif

int registrations;

int asked_for(void) { return registrations; }

int not_asked_for(void) { return 0; }

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native"};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&definition); }
