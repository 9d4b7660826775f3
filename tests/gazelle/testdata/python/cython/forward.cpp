#include "common.h"
int forward() { return common(); }
