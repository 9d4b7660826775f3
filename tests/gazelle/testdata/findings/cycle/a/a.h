#include "cycle/b/b.h"
