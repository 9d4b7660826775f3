inline int steps() { return 0; }
