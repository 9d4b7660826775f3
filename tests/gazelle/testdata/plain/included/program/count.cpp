static int count() { return 0; }
#ifndef COUNT_TEST
int main() { return count(); }
#endif
