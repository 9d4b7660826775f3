"""Affine registration of three-dimensional NumPy arrays, on the GPU.

A transform is a 3 x 4 matrix. It takes an index of the result to the point of the
source that is sampled there, as in scipy.ndimage.affine_transform.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

import reg

_INTERPOLATIONS = {
    "nearest": reg.Interpolation_Nearest,
    "trilinear": reg.Interpolation_Trilinear,
    "cubic": reg.Interpolation_Cubic,
}


def _volume(array: ArrayLike) -> reg.Volume:
    voxels = np.ascontiguousarray(array, dtype=np.float32)
    if voxels.ndim != 3:
        raise ValueError(f"a volume must have three axes, not shape {voxels.shape}")
    return reg.Volume(voxels.shape, voxels.data)


def _array(volume: reg.Volume) -> NDArray[np.float32]:
    voxels = np.empty(volume.shape(), dtype=np.float32)
    volume.copy_to(voxels.data)
    return voxels


def resample(
    source: ArrayLike,
    transform: ArrayLike,
    shape: tuple[int, ...],
    interpolation: Literal["nearest", "trilinear", "cubic"] = "cubic",
    padding: float = 0,
) -> NDArray[np.float32]:
    """Samples `source` on a transformed grid; points outside it get `padding`."""
    matrix = np.asarray(transform, dtype=np.float64)
    if matrix.shape != (3, 4):
        raise ValueError(f"a transform must have shape (3, 4), not {matrix.shape}")
    entries = matrix.ravel().tolist()
    return _array(
        reg.resample(_volume(source), entries, shape, _INTERPOLATIONS[interpolation], padding)
    )


def downsample(source: ArrayLike) -> NDArray[np.float32]:
    """Returns the next level of a Gaussian pyramid."""
    return _array(reg.downsample(_volume(source)))


def align(reference: ArrayLike, floating: ArrayLike) -> NDArray[np.float64]:
    """Returns the transform with which resampling `floating` gives `reference`."""
    return np.array(reg.align(_volume(reference), _volume(floating))).reshape(3, 4)
