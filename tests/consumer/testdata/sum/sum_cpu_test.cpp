#include "sum.h"

int main() { return blocks_for(257) == 2 ? 0 : 1; }
