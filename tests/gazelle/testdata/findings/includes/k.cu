#include "ops/a.h"
#include "twin.h"
#include "both.h"
#if __has_include(<optional>) && CHECK(1)
#include "yes.h"
#else
#include "no.h"
#endif
