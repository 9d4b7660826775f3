#include "demo.h"
static_assert(sizeof(GREETING) == 14 && sizeof(VERSION) == 6, "");
#if !defined(WITH_GPU) || defined(WITH_GPU_TIMER)
#error the template was not configured
#endif
int dispatch() { return on_gpu(); }
