import _plain


def test_unit() -> None:
    assert _plain.unit == 0.001
