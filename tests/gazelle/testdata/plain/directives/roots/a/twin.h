#define TWIN 1
