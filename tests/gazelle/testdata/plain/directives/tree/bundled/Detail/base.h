struct Base {};
