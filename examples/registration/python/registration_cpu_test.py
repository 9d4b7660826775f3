"""What crosses the SWIG boundary with no GPU: buffers, tuples and exceptions."""

import numpy as np
import pytest

import reg
import registration


def test_voxels_survive_the_round_trip():
    voxels = np.arange(24, dtype=np.float32)
    volume = reg.Volume((2, 3, 4), voxels)
    copy = np.empty_like(voxels)
    volume.copy_to(copy)
    assert volume.shape() == (2, 3, 4)
    np.testing.assert_array_equal(copy, voxels)


def test_cpp_exceptions_become_value_errors():
    with pytest.raises(ValueError, match="the shape needs 24 voxels, not 5"):
        reg.Volume((2, 3, 4), np.zeros(5, dtype=np.float32))
    with pytest.raises(ValueError, match="voxels, not 4 x 0 x 4"):
        registration.resample(np.ones((2, 2, 2)), np.eye(3, 4), (4, 0, 4))


def test_wrong_shapes_are_named():
    with pytest.raises(ValueError, match=r"three axes, not shape \(4, 4\)"):
        registration.downsample(np.ones((4, 4)))
    with pytest.raises(ValueError, match=r"shape \(3, 4\), not \(3, 3\)"):
        registration.resample(np.ones((2, 2, 2)), np.eye(3), (2, 2, 2))
