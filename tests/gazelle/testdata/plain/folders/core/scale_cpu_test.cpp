#include "scale.h"
int main(int argc, char**) {
  if (argc > 9) scale(nullptr);
}
