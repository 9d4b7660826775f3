"""The filter, and the checks that come before any use of a GPU."""

import dataclasses

import numpy as np
import pytest

import spheres
import tomography

GEOMETRY = spheres.scanner(8)


def test_ramp_filter_flattens_the_projection_of_a_disc():
    # Every view of a disc is the same, so its density 1 is pi times the filtered view.
    u = np.linspace(-2, 2, 801)
    filtered = tomography.ramp_filter(2 * np.sqrt(np.maximum(1 - u**2, 0)), u[1] - u[0])
    np.testing.assert_allclose(np.pi * filtered[np.abs(u) < 0.8], 1, atol=0.005)


def test_modules_name_a_wrong_shape():
    with pytest.raises(ValueError, match=r"shape \(8, 8, 8\), not \(8, 8, 7\)"):
        tomography.project(GEOMETRY, np.zeros((8, 8, 7)), [0])
    with pytest.raises(ValueError, match=r"shape \(2, 9, 10\), not \(1, 9, 10\)"):
        tomography.backproject(GEOMETRY, np.zeros((1, 9, 10)), [0, 1])


@pytest.mark.parametrize("angles", [[], [np.nan], [[0]]])
def test_wrong_angles_are_refused(angles):
    with pytest.raises(ValueError, match="angles must be"):
        tomography.project(GEOMETRY, np.zeros((8, 8, 8)), angles)


def test_impossible_scanners_are_refused():
    with pytest.raises(ValueError, match="pixel_size must be positive"):
        dataclasses.replace(GEOMETRY, pixel_size=0)
    with pytest.raises(ValueError, match="the source is inside the volume"):
        dataclasses.replace(GEOMETRY, source_to_axis=1)
