#include "pong.h"
void ping() { pong(); }
