#include "demo.h"
int on_gpu() { return fallback() + DEMO_API - 1; }
