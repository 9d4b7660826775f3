"""Closes a loop: recovers poses on a circle from their relative motions."""

import argparse
import math
from typing import TypeVar

import torch
from torch import Tensor

import lie

Group = TypeVar("Group", bound=lie.LieGroup)


def solve(guess: Group, edges: Tensor, measured: Group, steps: int = 6) -> Group:
    """Fits poses X to `X[i].inverse() * X[j] = measured` for edges (i, j), by Gauss-Newton.

    The first pose stays where it is, since the measurements do not fix the frame.
    """
    poses = guess

    def moved(update: Tensor) -> Group:
        update = update.reshape(-1, poses.dimension)
        return poses.exp(torch.cat([torch.zeros_like(update[:1]), update])) * poses

    def residual(update: Tensor) -> Tensor:
        x = moved(update)
        return (measured.inverse() * x[edges[:, 0]].inverse() * x[edges[:, 1]]).log().flatten()

    for _ in range(steps):
        zero = poses.data.new_zeros((len(poses.data) - 1) * poses.dimension)
        jacobian = torch.autograd.functional.jacobian(residual, zero)  # type: ignore[no-untyped-call, unused-ignore]
        update = torch.linalg.lstsq(jacobian.cpu(), -residual(zero).cpu()).solution
        poses = moved(update.to(zero.device))
    return poses


def close_loop(device: str, count: int = 6) -> tuple[float, float]:
    """Returns the largest error in any pose, before and after solving."""
    ticks = torch.arange(count, device=device)
    stride = torch.tensor([1, 0, 0.1, 0, 0, 2 * math.pi / count], dtype=torch.double)
    truth = lie.SE3.exp(ticks[:, None] * stride.to(device))
    edges = torch.stack([ticks, ticks.roll(-1)], 1)
    measured = truth[edges[:, 0]].inverse() * truth[edges[:, 1]]

    noise = 0.3 * torch.randn(count, 6, generator=torch.Generator().manual_seed(0))
    noise[0] = 0
    guess = lie.SE3.exp(noise.to(truth.data)) * truth

    def error(poses: lie.SE3) -> float:
        return float((truth.inverse() * poses).log().norm(dim=-1).max())

    return error(guess), error(solve(guess, edges, measured))


def main() -> None:
    """Runs the program."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    before, after = close_loop(parser.parse_args().device)
    print(f"largest pose error: {before:.3g} before, {after:.3g} after")


if __name__ == "__main__":
    main()
