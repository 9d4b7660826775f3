"""Checks the mathematics, which CPU and GPU share, against matrices and finite differences."""

import math

import pytest
import torch
from torch.nn.functional import normalize

import lie
import pose_graph

# Where each group's tangent lies in that of Sim3: tau, phi, sigma.
COLUMNS = {lie.SO3: slice(3, 6), lie.SE3: slice(0, 6), lie.Sim3: slice(0, 7)}
ANGLES = [0, 1e-12, 1e-6, 1e-3, 1, math.pi - 1e-3]


@pytest.fixture(params=COLUMNS)
def group(request):
    torch.manual_seed(0)
    return request.param


def tangents(group, angle=None, count=4):
    full = 0.5 * torch.randn(count, 7, dtype=torch.double)
    if angle is not None:
        full[:, 3:6] = angle * normalize(full[:, 3:6], dim=-1)
        full[0, 6] = 0
        full[1, 6] = 1e-7
    return full[:, COLUMNS[group]].clone()


def matrix_exp(group, tangent):
    full = tangent.new_zeros(len(tangent), 7)
    full[:, COLUMNS[group]] = tangent
    tx, ty, tz, x, y, z, s = full.unbind(-1)
    entries = [s, -z, y, tx, z, s, -x, ty, -y, x, s, tz, *[torch.zeros_like(s)] * 4]
    return torch.linalg.matrix_exp(torch.stack(entries, -1).reshape(-1, 4, 4))


def assert_same(x, y):
    corners = torch.eye(4, 3, dtype=x.data.dtype)[:, None]
    torch.testing.assert_close(x.act(corners), y.act(corners), rtol=0, atol=1e-11)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float, 2e-5), (torch.double, 1e-10)])
@pytest.mark.parametrize("angle", [*ANGLES, math.pi, 10])
def test_exp_acts_like_the_matrix_exponential(group, angle, dtype, tolerance):
    a, points = tangents(group, angle), torch.randn(4, 3, dtype=torch.double)
    matrix = matrix_exp(group, a)
    expected = (matrix[:, :3, :3] @ points[..., None])[..., 0] + matrix[:, :3, 3]
    actual = group.exp(a.to(dtype)).act(points.to(dtype))
    torch.testing.assert_close(actual.double(), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float, 1e-5), (torch.double, 1e-13)])
@pytest.mark.parametrize("angle", ANGLES)
def test_log_undoes_exp(group, angle, dtype, tolerance):
    a = tangents(group, angle).to(dtype)
    torch.testing.assert_close(group.exp(a).log(), a, rtol=0, atol=tolerance)


@pytest.mark.parametrize("angle", [math.pi - 1e-12, math.pi, math.pi + 1e-12, 5, 2 * math.pi])
def test_exp_undoes_log_at_and_past_a_half_turn(group, angle):
    x = group.exp(tangents(group, angle))
    assert_same(group.exp(x.log()), x)
    phi = x.log() if group is lie.SO3 else x.log()[:, 3:6]
    assert phi.norm(dim=-1).max() <= math.pi + 1e-14


def test_group_identities(group):
    x, y, z = (group.exp(tangents(group)) for _ in range(3))
    a, points = tangents(group), torch.randn(4, 3, dtype=torch.double)
    identity = group.exp(torch.zeros_like(a))
    assert_same((x * y) * z, x * (y * z))
    assert_same(x * identity, x)
    assert_same(x * x.inverse(), identity)
    assert_same(x * group.exp(a), group.exp(x.adjoint(a)) * x)
    torch.testing.assert_close((x * y).act(points), x.act(y.act(points)))


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("op", ["exp", "log", "inverse", "product", "adjoint", "act"])
def test_gradients_match_finite_differences(group, op, angle):
    a, b = tangents(group, angle, count=2), tangents(group, count=2)
    points = torch.randn(2, 3, dtype=torch.double)

    def function(e, b, points):
        x = group.exp(e) * group.exp(a)
        return {
            "exp": lambda: group.exp(a + e).act(points),
            "log": x.log,
            "inverse": lambda: x.inverse().act(points),
            "product": lambda: (x * group.exp(b)).act(points),
            "adjoint": lambda: x.adjoint(b),
            "act": lambda: x.act(points),
        }[op]()

    inputs = [x.requires_grad_() for x in (torch.zeros_like(a), b, points)]
    assert torch.autograd.gradcheck(function, inputs, atol=1e-7, rtol=1e-6)


def test_batches_broadcast(group):
    x, points = group.exp(tangents(group)), torch.randn(5, 1, 3, dtype=torch.double)
    assert torch.equal(x.act(points)[2, 3], x[3].act(points[2, 0]))
    assert x[:0].log().shape == (0, group.dimension)


def test_wrong_arguments_are_named():
    with pytest.raises(RuntimeError, match=r"first argument must have shape \[1, 6\]"):
        lie.SE3.exp(torch.zeros(3))
    with pytest.raises(RuntimeError, match="second argument must be Float on cpu, not Double"):
        lie.SO3.exp(torch.zeros(3)).act(torch.zeros(3, dtype=torch.double))


def test_pose_graph_converges():
    before, after = pose_graph.close_loop("cpu")
    assert before > 0.5
    assert after < 1e-9
