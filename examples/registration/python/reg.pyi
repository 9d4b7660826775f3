from collections.abc import Sequence

Interpolation_Nearest: int
Interpolation_Trilinear: int
Interpolation_Cubic: int

class Volume:
    def __init__(self, shape: Sequence[int], voxels: memoryview) -> None: ...
    def shape(self) -> tuple[int, int, int]: ...
    def copy_to(self, destination: memoryview) -> None: ...

def resample(
    source: Volume,
    transform: Sequence[float],
    shape: Sequence[int],
    interpolation: int,
    padding: float,
) -> Volume: ...
def downsample(source: Volume) -> Volume: ...
def align(reference: Volume, floating: Volume) -> tuple[float, ...]: ...
