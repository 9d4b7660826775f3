import torch

import soft_threshold_ops  # noqa: F401 (registers the operator)


def test_values_move_towards_zero():
    x = torch.tensor([-2, -0.25, 0, 0.5, 3])
    assert torch.ops.basics.soft_threshold(x, 0.5).tolist() == [-1.5, 0, 0, 0, 2.5]


def test_the_link_kept_the_gpu_kernel():
    operator = torch.ops.basics.soft_threshold.default
    assert operator.has_kernel_for_dispatch_key(torch.DispatchKey.CUDA)
