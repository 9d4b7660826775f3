#include "program.h"
int main() {}
