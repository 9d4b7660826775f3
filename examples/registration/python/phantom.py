"""A synthetic volume that can be drawn exactly under any transform."""

import numpy as np
from numpy.typing import NDArray

SIDE = 64
IDENTITY = np.eye(3, 4)


def known_transform() -> NDArray[np.float64]:
    """A turn of about ten degrees around the middle, with stretch, shear and shift."""
    linear = np.array([[1.04, 0.05, -0.04], [-0.03, 0.95, -0.17], [0.06, 0.16, 1.01]])
    middle = np.full(3, (SIDE - 1) / 2)
    return np.column_stack([linear, middle - linear @ middle + [1.5, -2.5, 3.0]])


def apply(transform: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns where a transform takes each voxel, in shape (SIDE, SIDE, SIDE, 3)."""
    voxels = np.moveaxis(np.indices((SIDE,) * 3, dtype=np.float64), 0, -1)
    return np.asarray(voxels @ transform[:, :3].T + transform[:, 3])


def draw(transform: NDArray[np.float64] = IDENTITY) -> NDArray[np.float32]:
    """Draws an egg with a shell and a marbled inside, sampled at transform x."""
    points = apply(transform) - (SIDE - 1) / 2
    depth = 24 * (1 - np.linalg.norm(points / [24, 26, 21], axis=-1))
    random = np.random.default_rng(0)
    waves = random.normal(scale=0.33, size=(3, 24))
    marble = np.cos(points @ waves + random.uniform(0, 2 * np.pi, 24)).sum(-1)
    inside = (1 + np.tanh(depth - 2)) / 2 * (0.5 + 0.45 * np.tanh(marble / 3))
    return np.asarray(inside + 0.5 * np.exp(-(depth**2) / 2), dtype=np.float32)
