int undeclared_elsewhere() { return 0; }
#ifdef STANDALONE
int main() {}
#endif
