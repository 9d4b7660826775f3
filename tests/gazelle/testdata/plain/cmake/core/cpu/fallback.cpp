int fallback() { return 0; }
