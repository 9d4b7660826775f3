#include "../interface/api.h"
int api() { return 0; }
