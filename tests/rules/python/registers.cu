extern "C" int registrations;

__global__ void kernel() {}

// Nothing refers to this file.
static const int registered = ++registrations;
