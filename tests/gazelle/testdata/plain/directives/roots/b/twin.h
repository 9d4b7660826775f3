#define TWIN 2
