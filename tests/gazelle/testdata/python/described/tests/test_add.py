import pkg
import reference


def test_add():
    assert pkg._add.add() == 33
