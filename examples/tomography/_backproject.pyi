import numpy as np
from numpy.typing import NDArray

def backproject(
    geometry: dict[str, float],
    projections: NDArray[np.float32],
    angles: NDArray[np.float32],
    weighted: bool,
) -> NDArray[np.float32]: ...
