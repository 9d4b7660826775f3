#include "shared.h"
int main() { return shared() != 32; }
