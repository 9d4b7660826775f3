#define LEGACY 0
