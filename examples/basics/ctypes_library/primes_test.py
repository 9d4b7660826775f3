import pytest

import primes


@pytest.mark.parametrize(("limit", "count"), [(3, 1), (11, 4), (12, 5), (100_000, 9592)])
def test_known_counts(limit, count):
    assert primes.count_below(limit) == count
