// Valid C, and not C++.
int c_value(void) {
  int class = LOCAL;
  return class;
}
