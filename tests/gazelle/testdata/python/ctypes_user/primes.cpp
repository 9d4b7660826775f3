extern "C" int first_prime() { return 2; }
