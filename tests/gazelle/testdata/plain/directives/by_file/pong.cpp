#include "ping.h"
void pong() { ping(); }
