// Included by library.cu, and never compiled alone.
const char* greeting() { return GREETING; }
