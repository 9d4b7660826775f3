#include "cycle/a/a.h"
