#include "steps.cu"
int main() { return steps(); }
