import itertools

import numpy as np
import pytest

import spheres
import tomography

GEOMETRY = spheres.scanner(48)


def rms(array):
    return np.sqrt(np.mean(array**2))


@pytest.mark.parametrize("interpolate", [False, True])
def test_sphere_projects_to_its_chords(interpolate):
    sphere = [spheres.Sphere((0.25, -0.15, 0.1), radius=0.6, density=1)]
    angles = np.array([0, 0.4, np.pi / 4, np.pi / 2, 4], dtype=np.float32)
    volume = spheres.draw(GEOMETRY, sphere)
    chords = spheres.chords(GEOMETRY, sphere, angles)
    error = tomography.project(GEOMETRY, volume, angles, interpolate=interpolate) - chords
    # A ray that grazes the sphere runs along its blurred surface, so leave the rim out.
    assert rms(error[chords > 0.6]) < GEOMETRY.voxel_size / 3
    assert np.abs(error[chords > 0.6]).max() < GEOMETRY.voxel_size * (0.5 if interpolate else 2)
    assert abs(error.sum()) < 0.005 * chords.sum()


def test_ray_driven_projection_is_exact_for_a_box():
    volume = np.ones((GEOMETRY.voxels,) * 3)
    middle = (0, slice(10, -10), slice(15, -15))  # These rays cross two opposite faces.
    slopes = np.hypot(*GEOMETRY.detector())[None] / GEOMETRY.source_to_detector
    projection = tomography.project(GEOMETRY, volume, [0])
    np.testing.assert_allclose(projection[middle], 2 * np.hypot(1, slopes[middle]), rtol=1e-5)


def test_fdk_error_is_bounded():
    truth = spheres.draw(GEOMETRY, spheres.HEAD)
    measured = spheres.chords(GEOMETRY, spheres.HEAD, tomography.full_circle(90))
    volume = tomography.fdk(GEOMETRY, measured)
    assert rms((volume - truth)[truth > 0]) < 0.06
    assert volume[22:26, 24:28, 22:26].mean() == pytest.approx(0.35, abs=0.005)


def test_sart_residual_falls():
    angles = tomography.full_circle(24)
    measured = spheres.chords(GEOMETRY, spheres.HEAD, angles)
    volumes = list(itertools.islice(tomography.sart(GEOMETRY, measured, angles), 5))
    residuals = [
        rms(tomography.project(GEOMETRY, volume, angles, interpolate=True) - measured)
        for volume in volumes
    ]
    assert all(later < earlier for earlier, later in itertools.pairwise(residuals))
    assert residuals[-1] < 0.06 * rms(measured)
    assert rms(volumes[-1] - spheres.draw(GEOMETRY, spheres.HEAD)) < 0.06
