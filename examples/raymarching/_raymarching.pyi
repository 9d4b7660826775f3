from torch import Tensor

def intersect_box(origins: Tensor, directions: Tensor, bound: float, /) -> Tensor: ...
def morton_encode(cells: Tensor, /) -> Tensor: ...
def morton_decode(codes: Tensor, /) -> Tensor: ...
def pack_occupancy(density: Tensor, threshold: float, /) -> Tensor: ...
def march(
    origins: Tensor, directions: Tensor, bits: Tensor, resolution: int, bound: float, step: float, /
) -> tuple[tuple[Tensor, Tensor, Tensor], Tensor]: ...
def composite_forward(
    sigmas: Tensor,
    colors: Tensor,
    distances: Tensor,
    lengths: Tensor,
    offsets: Tensor,
    min_transmittance: float,
    /,
) -> Tensor: ...
def composite_backward(
    grad_pixels: Tensor,
    sigmas: Tensor,
    colors: Tensor,
    distances: Tensor,
    lengths: Tensor,
    offsets: Tensor,
    min_transmittance: float,
    /,
) -> tuple[Tensor, Tensor]: ...
def march_step(
    origins: Tensor,
    directions: Tensor,
    bits: Tensor,
    resolution: int,
    bound: float,
    step: float,
    cursors: Tensor,
    count: int,
    /,
) -> tuple[Tensor, Tensor, Tensor]: ...
def composite_step(
    sigmas: Tensor,
    colors: Tensor,
    distances: Tensor,
    lengths: Tensor,
    pixels: Tensor,
    min_transmittance: float,
    /,
) -> Tensor: ...
