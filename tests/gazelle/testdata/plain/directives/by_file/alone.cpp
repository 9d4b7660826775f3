#if LEVEL > 1
#include <twin.h>
#else
#include <cublas_v2.h>
#endif
static_assert(TWIN == 2, "");
