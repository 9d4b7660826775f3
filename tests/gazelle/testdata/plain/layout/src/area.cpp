#include <shapes/area.h>
int area() { return 0; }
