#include "hidden.h"

int hidden_value() { return 1; }
