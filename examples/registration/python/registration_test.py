import os
import subprocess

import numpy as np
import pytest
from scipy import ndimage

import phantom
import registration

TRUTH = phantom.known_transform()


@pytest.fixture(scope="module")
def volumes():
    return phantom.draw(TRUTH), phantom.draw()


def largest_error(found):
    """In voxels, over the whole volume, out to its corners."""
    return np.linalg.norm(phantom.apply(found - TRUTH), axis=-1).max()


@pytest.mark.parametrize(
    ("interpolation", "order"), [("nearest", 0), ("trilinear", 1), ("cubic", 3)]
)
@pytest.mark.parametrize("source_shape", [(19, 23, 17), (2, 3, 30)])
def test_resampling_agrees_with_scipy(interpolation, order, source_shape):
    source = np.random.default_rng(0).random(source_shape)
    # Entries that are exact in float, so that both sides round a coordinate to the same voxel.
    transform = np.array([[59, 7, -5, -40], [-9, 66, 3, 21], [4, -6, 71, -75]]) / 64
    shape = (21, 20, 18)
    expected = ndimage.affine_transform(source, transform, output_shape=shape, order=order, cval=-7)
    assert 0 < np.mean(expected == -7) < 1
    actual = registration.resample(source, transform, shape, interpolation, padding=-7)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(16, 21, 9), (1, 2, 3)])
def test_pyramid_agrees_with_scipy(shape):
    source = np.random.default_rng(0).random(shape)
    expected = ndimage.gaussian_filter(source, 1, mode="mirror")[::2, ::2, ::2]
    np.testing.assert_allclose(registration.downsample(source), expected, atol=1e-6)


def test_known_transform_is_recovered_despite_noise_and_other_contrast(volumes):
    reference, floating = volumes
    noise = np.random.default_rng(1).normal(scale=0.02, size=floating.shape)
    assert largest_error(phantom.IDENTITY) > 10
    assert largest_error(registration.align(reference, 300 * (floating + noise) + 40)) < 0.5


def test_blank_volumes_are_refused():
    blank = np.zeros((16, 16, 16))
    with pytest.raises(RuntimeError, match="too few blocks match"):
        registration.align(blank, blank)


def test_command_line_program(volumes, tmp_path):
    paths = [tmp_path / name for name in ("reference", "floating", "output")]
    volumes[0].tofile(paths[0])
    volumes[1].tofile(paths[1])
    command = [os.environ["REGISTER_VOLUMES"], "64", "64", "64", *paths]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert largest_error(np.loadtxt(printed.splitlines())) < 0.5
    aligned = np.fromfile(paths[2], dtype=np.float32)
    assert np.abs(aligned - volumes[0].ravel()).mean() < 0.005
