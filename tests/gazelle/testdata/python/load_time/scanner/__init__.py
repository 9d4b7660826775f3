from _trace import trace
