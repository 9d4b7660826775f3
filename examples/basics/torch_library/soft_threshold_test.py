import pytest
import torch

import soft_threshold_ops  # noqa: F401 (registers the operator)


@pytest.mark.parametrize("dtype", [torch.float, torch.double])
def test_agrees_with_softshrink(dtype):
    x = torch.linspace(-2, 2, 1200, dtype=dtype).reshape(30, 40).T
    result = torch.ops.basics.soft_threshold(x.cuda(), 0.5)
    torch.testing.assert_close(result.cpu(), torch.nn.functional.softshrink(x, 0.5))
