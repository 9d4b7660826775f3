int common() { return 1; }
