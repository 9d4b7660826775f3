#include <mini/mini.h>
#include "shared.h"
int add() { return shared() + MINI; }
