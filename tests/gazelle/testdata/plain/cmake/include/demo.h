#include "config.h"
int on_gpu();
int dispatch();
int fallback();
