import numpy as np
from numpy.typing import NDArray

def project(
    geometry: dict[str, float],
    volume: NDArray[np.float32],
    angles: NDArray[np.float32],
    interpolate: bool,
) -> NDArray[np.float32]: ...
