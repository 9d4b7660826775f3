#include "scale.h"
#include "scale_kernel.cu"
void scale(float* values) { twice<<<1, 1>>>(values); }
