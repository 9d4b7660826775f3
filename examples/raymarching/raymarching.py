"""Volume rendering of a radiance field, with an occupancy grid to skip empty space.

Rays are `origins` and unit `directions`, both of shape (rays, 3). The field fills the
cube [-bound, bound]^3. Tensors are on a GPU, in half, float or double.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

import _raymarching

Field = Callable[[Tensor], tuple[Tensor, Tensor]]
"""Maps positions (n, 3) to densities (n,) and colours (n, 3)."""

MIN_TRANSMITTANCE = 1e-4
"""By default a ray stops once less than this share of its light is left."""


class Grid(NamedTuple):
    """One bit for each cell of the cube, in Morton order: is anything there?"""

    bits: Tensor
    resolution: int
    bound: float


class Samples(NamedTuple):
    """Points on rays. Those of ray i are offsets[i]:offsets[i + 1], nearest first."""

    positions: Tensor
    distances: Tensor
    lengths: Tensor
    offsets: Tensor


class Pixels(NamedTuple):
    """What rays see. Colour and depth are weighted by opacity."""

    color: Tensor
    depth: Tensor
    opacity: Tensor


def _split(channels: Tensor) -> Pixels:
    return Pixels(channels[:, :3], channels[:, 3], channels[:, 4])


def intersect_box(origins: Tensor, directions: Tensor, bound: float) -> Tensor:
    """Returns where each ray enters and leaves the cube, (rays, 2); a miss is 0, 0."""
    return _raymarching.intersect_box(origins.contiguous(), directions.contiguous(), bound)


def morton_encode(cells: Tensor) -> Tensor:
    """Interleaves the low ten bits of int32 coordinates (n, 3), x lowest."""
    return _raymarching.morton_encode(cells.contiguous())


def morton_decode(codes: Tensor) -> Tensor:
    """Undoes morton_encode."""
    return _raymarching.morton_decode(codes.contiguous())


def cell_centers(resolution: int, bound: float, device: str = "cuda") -> Tensor:
    """Returns the centres of a grid's cells, in Morton order."""
    codes = torch.arange(resolution**3, dtype=torch.int32, device=device)
    return (morton_decode(codes) + 0.5) * (2 * bound / resolution) - bound


def occupancy_grid(density: Tensor, threshold: float, bound: float) -> Grid:
    """Marks the cells whose density, given in Morton order, is above the threshold."""
    bits = _raymarching.pack_occupancy(density.contiguous(), threshold)
    return Grid(bits, round(density.numel() ** (1 / 3)), bound)


def march(origins: Tensor, directions: Tensor, grid: Grid, step: float) -> Samples:
    """Cuts rays into segments of length `step` and samples those in occupied cells."""
    samples, offsets = _raymarching.march(
        origins.contiguous(), directions.contiguous(), *grid, step
    )
    return Samples(*samples, offsets)


class _Composite(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, sigmas: Tensor, colors: Tensor, samples: Samples, min_transmittance: float
    ) -> Tensor:
        tensors = (sigmas, colors, samples.distances, samples.lengths, samples.offsets)
        ctx.save_for_backward(*tensors)
        ctx.min_transmittance = min_transmittance
        return _raymarching.composite_forward(*tensors, min_transmittance)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        sigmas, colors, distances, lengths, offsets = ctx.saved_tensors
        grad_sigmas, grad_colors = _raymarching.composite_backward(
            grad.contiguous(), sigmas, colors, distances, lengths, offsets, ctx.min_transmittance
        )
        return grad_sigmas, grad_colors, None, None


def composite(
    sigmas: Tensor, colors: Tensor, samples: Samples, min_transmittance: float = MIN_TRANSMITTANCE
) -> Pixels:
    """Blends samples front to back. Differentiable in `sigmas` and `colors`."""
    apply: Callable[..., Tensor] = _Composite.apply
    return _split(apply(sigmas.contiguous(), colors.contiguous(), samples, min_transmittance))


def render(
    field: Field,
    origins: Tensor,
    directions: Tensor,
    grid: Grid,
    step: float,
    min_transmittance: float = MIN_TRANSMITTANCE,
) -> Pixels:
    """Renders for training: the field is evaluated once, at every sample."""
    samples = march(origins, directions, grid, step)
    sigmas, colors = field(samples.positions)
    return composite(sigmas, colors, samples, min_transmittance)


@torch.no_grad()
def render_stepwise(
    field: Field,
    origins: Tensor,
    directions: Tensor,
    grid: Grid,
    step: float,
    min_transmittance: float = MIN_TRANSMITTANCE,
    batch: int = 8,
) -> Pixels:
    """Renders for display: `batch` samples a ray at a time, dropping finished rays."""
    totals = torch.promote_types(origins.dtype, torch.float32)
    channels = origins.new_zeros((len(origins), 5), dtype=totals)
    alive = torch.arange(len(origins), device=origins.device)
    cursors = torch.zeros_like(alive, dtype=torch.int32)
    while len(alive):
        positions, distances, lengths = _raymarching.march_step(
            origins[alive].contiguous(), directions[alive].contiguous(), *grid, step, cursors, batch
        )
        sigmas, colors = field(positions)
        pixels = channels[alive]
        more = _raymarching.composite_step(
            sigmas.contiguous(), colors.contiguous(), distances, lengths, pixels, min_transmittance
        )
        channels[alive] = pixels
        alive, cursors = alive[more], cursors[more]
    return _split(channels.to(origins.dtype))
