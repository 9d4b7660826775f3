"""Wrong arguments are refused before anything touches a GPU."""

import pytest
import torch

import raymarching

RAYS = torch.ones(4, 3)
GRID = raymarching.Grid(torch.zeros(64, dtype=torch.uint8), resolution=8, bound=1.0)


@pytest.mark.parametrize(
    ("origins", "grid", "step", "message"),
    [
        (RAYS, GRID, 0.1, "origins must be on a GPU, not on cpu"),
        (RAYS[:, :2], GRID, 0.1, r"origins must have shape \[4, 3\], not \[4, 2\]"),
        (RAYS, GRID._replace(resolution=6), 0.1, "resolution must be a power of two"),
        (RAYS, GRID._replace(bound=-1.0), 0.1, "bound must be positive"),
        (RAYS, GRID, 0.0, "step must be at least"),
    ],
)
def test_march_names_the_wrong_argument(origins, grid, step, message):
    with pytest.raises(RuntimeError, match=message):
        raymarching.march(origins, RAYS, grid, step)


def test_morton_codes_take_int32():
    with pytest.raises(RuntimeError, match="cells must be Int, not Float"):
        raymarching.morton_encode(RAYS)
