import primes


def test_first():
    assert primes.library.first_prime() == 2
