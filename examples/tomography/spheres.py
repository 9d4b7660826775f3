"""A phantom made of spheres, whose projections are known exactly."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

import tomography


class Sphere(NamedTuple):
    """A ball. Where balls overlap, their densities add."""

    centre: tuple[float, float, float]
    radius: float
    density: float


HEAD = (
    Sphere((0, 0, 0), 0.85, 1.0),
    Sphere((0, 0, 0), 0.76, -0.65),
    Sphere((-0.3, -0.2, 0), 0.24, 0.35),
    Sphere((0.32, -0.22, 0.05), 0.18, -0.3),
    Sphere((-0.25, 0.4, 0), 0.06, 0.5),
    Sphere((0, 0.42, 0), 0.09, 0.35),
    Sphere((0.3, 0.36, 0), 0.13, 0.2),
)


def scanner(voxels: int) -> tomography.Geometry:
    """Returns a scanner for the cube [-1, 1]^3."""
    return tomography.Geometry(
        source_to_axis=6,
        source_to_detector=9,
        voxels=voxels,
        voxel_size=2 / voxels,
        rows=voxels + 1,
        columns=voxels * 5 // 4,
        pixel_size=3 / voxels,
    )


def draw(geometry: tomography.Geometry, spheres: Iterable[Sphere]) -> tomography.Floats:
    """Returns the volume. A voxel on a surface gets about the share of it that is inside."""
    z, y, x = (np.indices((geometry.voxels,) * 3) - (geometry.voxels - 1) / 2) * geometry.voxel_size
    volume = np.zeros(x.shape, dtype=np.float32)
    for (cx, cy, cz), radius, density in spheres:
        depth = radius - np.sqrt((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2)
        volume += density * np.clip(depth / geometry.voxel_size + 0.5, 0, 1)
    return volume


def chords(
    geometry: tomography.Geometry, spheres: Iterable[Sphere], angles: tomography.Floats
) -> tomography.Floats:
    """Returns the exact projections: each ray's chord in each sphere, times its density."""
    u, v = geometry.detector()
    d = geometry.source_to_detector
    rays = np.stack([np.full_like(u, -d), u, v]) / np.sqrt(d**2 + u**2 + v**2)
    cos, sin = np.cos(angles), np.sin(angles)
    projections = np.zeros((len(angles), *u.shape), dtype=np.float32)
    for (x, y, z), radius, density in spheres:
        # The centre as seen from the source, in axes that turn with the scanner.
        centre = np.column_stack(
            [x * cos + y * sin - geometry.source_to_axis, y * cos - x * sin, np.full(len(cos), z)]
        )
        miss = (centre**2).sum(1)[:, None, None] - np.tensordot(centre, rays, 1) ** 2
        projections += density * 2 * np.sqrt(np.maximum(radius**2 - miss, 0))
    return projections
