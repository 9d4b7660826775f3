#define COUNT_TEST
#include "count.cpp"
int main() { return count(); }
