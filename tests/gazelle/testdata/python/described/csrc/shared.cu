#include "shared.h"
int shared() { return WIDTH; }
