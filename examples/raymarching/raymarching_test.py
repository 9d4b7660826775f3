"""Compares the kernels with plain PyTorch, in double on the CPU, and with closed forms."""

import itertools

import pytest
import torch
from torch.nn.functional import normalize

import raymarching

BOUND = 1.5
RESOLUTION = 8
STEP = 0.0625
TOLERANCE = {torch.half: 4e-3, torch.float: 2e-5, torch.double: 1e-11}


@pytest.fixture(params=TOLERANCE, ids=["half", "float", "double"])
def dtype(request):
    torch.manual_seed(0)
    return request.param


def exact(tensor):
    return tensor.detach().cpu().double()


def assert_close(actual, expected, dtype):
    assert actual.dtype == dtype
    tolerance = TOLERANCE[dtype]
    torch.testing.assert_close(exact(actual), expected, rtol=tolerance, atol=tolerance)


def random_rays(dtype, count=150):
    """Some start inside the cube, some hit it from outside, and some miss it."""
    origins = 2 * torch.randn(count, 3)
    directions = normalize(torch.randn(count, 3) - origins, dim=-1)
    return origins.to("cuda", dtype), directions.to("cuda", dtype)


def plain_intersect(origins, directions):
    planes = torch.stack([-BOUND - origins, BOUND - origins]) / directions
    enter = planes.amin(0).amax(-1).clamp(min=0)
    leave = planes.amax(0).amin(-1)
    return torch.stack([enter, leave], -1) * (enter < leave)[:, None]


def plain_morton(cells):
    pairs = itertools.product(range(10), range(3))
    return sum((cells[..., axis] >> bit & 1) << 3 * bit + axis for bit, axis in pairs)


def plain_march(origins, directions, occupied):
    """Looks at every segment of every ray, skipping nothing."""
    enter, leave = plain_intersect(origins, directions).split(1, -1)
    starts = enter + STEP * torch.arange(4 * BOUND / STEP, dtype=torch.double)
    lengths = (leave - starts).clamp(max=STEP)
    distances = starts + lengths / 2
    positions = origins[:, None] + distances[..., None] * directions[:, None]
    cells = ((positions + BOUND) / (2 * BOUND) * RESOLUTION).long()
    keep = (lengths > 0) & occupied[plain_morton(cells.clamp(0, RESOLUTION - 1))]
    return positions[keep], distances[keep], lengths[keep], keep.sum(1)


def plain_composite(sigmas, colors, samples, min_transmittance):
    distances, lengths = exact(samples.distances), exact(samples.lengths)
    values = torch.column_stack([colors, distances, torch.ones_like(distances)])
    pixels = []
    for begin, end in itertools.pairwise(samples.offsets.tolist()):
        thickness = (sigmas * lengths)[begin:end]
        transmittance = torch.exp(thickness - thickness.cumsum(0))
        weights = transmittance * (1 - torch.exp(-thickness))
        pixels.append((weights * (transmittance >= min_transmittance)) @ values[begin:end])
    return torch.stack(pixels)


def grid_of(occupied):
    return raymarching.occupancy_grid(occupied.float().cuda(), 0.5, BOUND)


def random_grid():
    return grid_of(torch.rand(RESOLUTION**3) < 0.4)


def uniform_field(sigma, color):
    return lambda points: (sigma.expand(len(points)), color.expand(len(points), 3))


def test_intersect_box(dtype):
    origins, directions = random_rays(dtype)
    expected = plain_intersect(exact(origins), exact(directions))
    assert 0 < (expected[:, 1] == 0).sum() < len(expected)
    assert_close(raymarching.intersect_box(origins, directions, BOUND), expected, dtype)


@pytest.mark.parametrize(
    ("origin", "direction", "interval"),
    [
        ([-3, 0, 0], [1, 0, 0], [2, 4]),
        ([-3, 1, 0], [1, 0, 0], [2, 4]),
        ([-3, 2, 0], [1, 0, 0], [0, 0]),
        ([-3, 0, 0], [-1, 0, 0], [0, 0]),
        ([0, 0, 0], [0, 0, -1], [0, 1]),
        ([0, 0, 0], [0, 0, 0], [0, 0]),
        ([0, 0, 0], [1, 0, torch.nan], [0, 0]),
    ],
)
def test_intersect_box_edge_cases(origin, direction, interval):
    rays = torch.tensor([[origin], [direction]], dtype=torch.float, device="cuda")
    assert raymarching.intersect_box(*rays, 1.0).tolist() == [interval]


def test_morton_codes():
    torch.manual_seed(0)
    cells = torch.randint(1024, (1000, 3), dtype=torch.int32)
    cells[0] = 1023
    codes = raymarching.morton_encode(cells.cuda())
    assert codes.tolist() == plain_morton(cells).tolist()
    assert raymarching.morton_decode(codes).tolist() == cells.tolist()


def test_occupancy_bits(dtype):
    density = torch.rand(RESOLUTION**3).to(dtype)
    density[0] = 0.5
    grid = raymarching.occupancy_grid(density.cuda(), 0.5, BOUND)
    expected = ((density > 0.5).reshape(-1, 8) * 2 ** torch.arange(8)).sum(1)
    assert grid.bits.tolist() == expected.tolist()
    assert grid.resolution == RESOLUTION


def test_march_finds_the_samples_of_a_dense_march(dtype):
    origins, directions = random_rays(dtype)
    occupied = torch.rand(RESOLUTION**3) < 0.4
    samples = raymarching.march(origins, directions, grid_of(occupied), STEP)
    *expected, counts = plain_march(exact(origins), exact(directions), occupied)
    assert counts.sum() > 1000
    assert samples.offsets.tolist() == [0, *counts.cumsum(0).tolist()]
    for actual, wanted in zip(samples[:3], expected, strict=True):
        assert_close(actual, wanted, dtype)


@pytest.mark.parametrize("min_transmittance", [0, 0.1])
def test_composite_values_and_gradients(dtype, min_transmittance):
    samples = raymarching.march(*random_rays(dtype), random_grid(), STEP)
    count = len(samples.lengths)
    inputs = [8 * torch.rand(count), torch.rand(count, 3)]
    ours = [tensor.to("cuda", dtype).requires_grad_() for tensor in inputs]
    plain = [exact(tensor).requires_grad_() for tensor in ours]

    pixels = torch.column_stack(raymarching.composite(*ours, samples, min_transmittance))
    expected = plain_composite(*plain, samples, min_transmittance)
    assert_close(pixels, expected.detach(), dtype)

    grad = torch.randn(pixels.shape).to("cuda", dtype)
    pixels.backward(grad)
    expected.backward(exact(grad))
    for actual, wanted in zip(ours, plain, strict=True):
        assert_close(actual.grad, wanted.grad, dtype)


@pytest.mark.parametrize("render", [raymarching.render, raymarching.render_stepwise])
def test_uniform_medium_follows_beer_lambert(dtype, render):
    rays = random_rays(dtype)
    sigma, color = rays[0].new_tensor(0.75), rays[0].new_tensor([0.25, 0.5, 1])
    full = grid_of(torch.ones(RESOLUTION**3))
    pixels = render(uniform_field(sigma, color), *rays, full, STEP)

    enter, leave = plain_intersect(*map(exact, rays)).unbind(-1)
    left = torch.exp(-0.75 * (leave - enter))
    assert_close(pixels.opacity, 1 - left, dtype)
    assert_close(pixels.color, (1 - left)[:, None] * exact(color), dtype)
    # Depth is the integral of t sigma exp(-sigma (t - enter)), by the midpoint rule.
    depth = enter + 1 / 0.75 - (leave + 1 / 0.75) * left
    torch.testing.assert_close(exact(pixels.depth), depth, rtol=2e-3, atol=STEP**2)


def test_uniform_medium_gradient():
    torch.manual_seed(0)
    rays = random_rays(torch.double)
    sigma = rays[0].new_tensor(0.75).requires_grad_()
    field = uniform_field(sigma, rays[0].new_ones(3))
    full = grid_of(torch.ones(RESOLUTION**3))
    raymarching.render(field, *rays, full, STEP).opacity.sum().backward()
    chords = plain_intersect(*map(exact, rays)).diff()
    assert_close(sigma.grad, (chords * torch.exp(-0.75 * chords)).sum(), torch.double)


@pytest.mark.parametrize("batch", [1, 7])
def test_stepwise_equals_one_pass(dtype, batch):
    def field(points):
        return 6 * points[:, 0].sin().square(), points.cos().abs()

    scene = (field, *random_rays(dtype), random_grid(), STEP, 0.1)
    expected = exact(torch.column_stack(raymarching.render(*scene)))
    pixels = raymarching.render_stepwise(*scene, batch=batch)
    assert (expected[:, 4] > 0.9).any()
    assert_close(torch.column_stack(pixels), expected, dtype)


@pytest.mark.parametrize("render", [raymarching.render, raymarching.render_stepwise])
@pytest.mark.parametrize("count", [0, 10])
def test_empty_scene_is_transparent(render, count):
    rays = random_rays(torch.float, count)
    field = uniform_field(rays[0].new_tensor(torch.nan), rays[0].new_ones(3))
    pixels = render(field, *rays, grid_of(torch.zeros(RESOLUTION**3)), STEP)
    assert pixels.opacity.tolist() == [0] * count
