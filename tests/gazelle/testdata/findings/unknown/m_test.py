import einops

import m


def test_m(): ...
