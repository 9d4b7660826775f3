"""The GPU gives what the CPU gives; lie_cpu_test.py checks that against the mathematics."""

import math

import pytest
import torch
from torch.nn.functional import normalize

import lie
import pose_graph

OPERATIONS = {
    "exp": lambda x, a, _: x.exp(a).data,
    "log": lambda x, *_: x.log(),
    "inverse": lambda x, *_: x.inverse().data,
    "product": lambda x, a, _: (x * x.exp(a)).data,
    "adjoint": lambda x, a, _: x.adjoint(a),
    "act": lambda x, _, points: x.act(points),
}


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float, 1e-4), (torch.double, 1e-12)])
@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("group", [lie.SO3, lie.SE3, lie.Sim3])
def test_gpu_equals_cpu(group, op, dtype, tolerance):
    torch.manual_seed(0)
    a, b = 0.5 * torch.randn(2, 300, group.dimension, dtype=dtype)
    phi = a if group is lie.SO3 else a[:, 3:6]
    angles = torch.tensor([0, 1e-12, 1e-4, math.pi - 1e-4], dtype=dtype)
    phi[:4] = angles[:, None] * normalize(phi[:4], dim=-1)
    inputs = [group.exp(a).data, b, torch.randn(300, 3, dtype=dtype)]
    weights = torch.randn(300, 8, dtype=dtype)

    def run(device):
        leaves = [x.to(device, copy=True).requires_grad_() for x in inputs]
        result = OPERATIONS[op](group(leaves[0]), *leaves[1:])
        result.backward(weights[:, : result.shape[1]].to(device))
        return [result.detach(), *(x.grad for x in leaves)]

    torch.testing.assert_close(
        run("cuda"), run("cpu"), rtol=tolerance, atol=tolerance, check_device=False
    )


def test_empty_batch():
    assert lie.SE3.exp(torch.zeros(0, 6, device="cuda")).data.shape == (0, 7)


def test_pose_graph_converges():
    before, after = pose_graph.close_loop("cuda")
    assert before > 0.5
    assert after < 1e-9
