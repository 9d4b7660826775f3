#include "demo.h"
int main() { return dispatch(); }
