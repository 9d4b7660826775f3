import primes


def test_library_loads_and_answers_without_a_gpu():
    assert primes.count_below(2) == 0
