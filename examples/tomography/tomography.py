"""Cone-beam computed tomography on the GPU.

Volumes are indexed [z, y, x] and projections [view, row, column]. Angles are in radians.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import _backproject
import _project

Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True)
class Geometry:
    """A scanner that turns around the z axis, with its source on the x axis at angle 0.

    The volume is a cube of `voxels` a side. Lengths are in any one unit.
    """

    source_to_axis: float
    source_to_detector: float
    voxels: int
    voxel_size: float
    rows: int
    columns: int
    pixel_size: float

    def __post_init__(self) -> None:
        """Refuses a scanner that cannot be built."""
        for name, value in asdict(self).items():
            if not 0 < value < math.inf:
                raise ValueError(f"{name} must be positive, not {value}")
        corner = self.voxels * self.voxel_size / math.sqrt(2)
        if self.source_to_axis <= corner:
            raise ValueError(
                f"the source is inside the volume: source_to_axis must be above {corner:g}"
            )

    def detector(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Returns how far each pixel is from the detector's middle: across, and up."""
        rows, columns = np.indices((self.rows, self.columns), dtype=np.float64)
        return (
            (columns - (self.columns - 1) / 2) * self.pixel_size,
            (rows - (self.rows - 1) / 2) * self.pixel_size,
        )


def _floats(array: ArrayLike) -> Floats:
    return np.ascontiguousarray(array, dtype=np.float32)


def _angles(angles: ArrayLike) -> Floats:
    array = _floats(angles)
    if array.ndim != 1 or not array.size or not np.isfinite(array).all():
        raise ValueError("angles must be a list of one or more finite numbers")
    return array


def full_circle(views: int) -> Floats:
    """Returns evenly spaced angles."""
    return _floats(np.linspace(0, 2 * np.pi, views, endpoint=False))


def project(
    geometry: Geometry, volume: ArrayLike, angles: ArrayLike, *, interpolate: bool = False
) -> Floats:
    """Integrates along each ray: exactly through boxes, or through a trilinear texture."""
    return _project.project(asdict(geometry), _floats(volume), _angles(angles), interpolate)


def backproject(
    geometry: Geometry, projections: ArrayLike, angles: ArrayLike, *, weighted: bool = False
) -> Floats:
    """Sums the projections at each voxel's shadow, with FDK's distance weight if asked."""
    return _backproject.backproject(
        asdict(geometry), _floats(projections), _angles(angles), weighted
    )


def ramp_filter(projections: ArrayLike, spacing: float) -> Floats:
    """Convolves each row with the ramp |f|, cut off at the Nyquist frequency."""
    rows = _floats(projections)
    size = 2 * rows.shape[-1]  # Padding keeps the convolution from wrapping around.
    distance = np.minimum(np.arange(size), size - np.arange(size))
    kernel = -(distance % 2) / (np.pi * np.maximum(distance, 1)) ** 2
    kernel[0] = 1 / 4
    spectrum = np.fft.rfft(rows, size) * np.fft.rfft(kernel).real / spacing
    return _floats(np.fft.irfft(spectrum, size)[..., : size // 2])


def fdk(geometry: Geometry, projections: ArrayLike) -> Floats:
    """Reconstructs from views at `full_circle` angles, by Feldkamp, Davis and Kress."""
    distance = geometry.source_to_detector
    cosines = distance / np.hypot(distance, np.hypot(*geometry.detector()))
    spacing_at_axis = geometry.pixel_size * geometry.source_to_axis / distance
    filtered = ramp_filter(_floats(projections) * cosines, spacing_at_axis)
    views = len(filtered)
    # A full circle measures every line twice.
    return backproject(geometry, filtered * (np.pi / views), full_circle(views), weighted=True)


def sart(
    geometry: Geometry, projections: ArrayLike, angles: ArrayLike, subsets: int = 8
) -> Iterator[Floats]:
    """Yields ever better non-negative volumes, one for each sweep over the views.

    Each update uses one of `subsets` interleaved groups of views.
    """
    measured, angles = _floats(projections), _angles(angles)
    if not 1 <= subsets <= len(angles):
        raise ValueError(f"subsets must be from 1 to {len(angles)}, not {subsets}")
    volume = np.zeros((geometry.voxels,) * 3, dtype=np.float32)
    groups = [slice(first, None, subsets) for first in range(subsets)]
    lengths = project(geometry, np.ones_like(volume), angles, interpolate=True)
    lengths = np.maximum(lengths, geometry.voxel_size)
    hits = [backproject(geometry, np.ones_like(measured[group]), angles[group]) for group in groups]
    while True:
        for group, count in zip(groups, hits, strict=True):
            error = measured[group] - project(geometry, volume, angles[group], interpolate=True)
            update = backproject(geometry, error / lengths[group], angles[group])
            volume = np.maximum(volume + update / np.maximum(count, 1), 0)
        yield volume
