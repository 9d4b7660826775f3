"""Renders a glowing knot into a PNG file."""

import argparse
import math
import os
import struct
import zlib
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

import raymarching

BOUND = 1.0
RESOLUTION = 128
LIGHT = (0.45, 0.75, 0.48)
EYE = (0.9, 0.9, 3.3)


def knot(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the distance to a trefoil tube, its normal, and the angle along it."""
    x, y, _ = points.unbind(-1)
    # The curve winds twice around the z axis, so it passes each azimuth twice.
    angles = torch.atan2(y, x)[:, None] + points.new_tensor([0, 2 * math.pi])

    def offset(angle: Tensor) -> Tensor:
        radius = 0.55 + 0.24 * torch.sin(1.5 * angle - math.pi / 4)
        height = 0.24 * torch.cos(1.5 * angle - math.pi / 4)
        curve = [radius * angle.cos(), radius * angle.sin(), height]
        return points[:, None] - torch.stack(curve, -1)

    for _step in range(4):  # Slide along the tangent towards the nearest point.
        away = offset(angles)
        tangent = (away - offset(angles + 1e-2)) / 1e-2
        angles = angles + 0.7 * (away * tangent).sum(-1) / tangent.square().sum(-1)
    away = offset(angles)
    distance, strand = away.norm(dim=-1).min(-1)
    rows = torch.arange(len(points), device=points.device)
    return distance - 0.125, normalize(away[rows, strand], dim=-1), angles[rows, strand]


def field(points: Tensor) -> tuple[Tensor, Tensor]:
    """A glossy solid tube inside a thin glow of its own colour."""
    distance, normal, angle = knot(points)
    hue = 0.55 + 0.45 * torch.cos(angle[:, None] / 2 + points.new_tensor([0, 2.1, 4.2]))
    light = points.new_tensor(LIGHT)
    halfway = normalize(light + normalize(points.new_tensor(EYE) - points, dim=-1), dim=-1)
    diffuse = (0.5 + 0.5 * normal @ light).square()[:, None]
    gloss = (normal * halfway).sum(-1).clamp(min=0).pow(60)[:, None]
    solid = torch.sigmoid(-distance / 0.002)
    glow = (1 - distance / 0.2).clamp(0, 1).pow(4)
    surface = hue.square() * (0.04 + diffuse) + 0.7 * gloss
    return 400 * solid + 1.2 * glow, torch.lerp(hue, surface, solid.sqrt()[:, None])


def camera_rays(size: int) -> tuple[Tensor, Tensor]:
    """Returns the rays of a square pinhole camera that looks at the origin."""
    eye = torch.tensor(EYE, device="cuda")
    forward = normalize(-eye, dim=0)
    right = normalize(torch.cross(forward, eye.new_tensor([0, 1, 0]), dim=0), dim=0)
    down = torch.cross(forward, right, dim=0)
    ticks = ((torch.arange(size, device="cuda") + 0.5) / size - 0.5) * 0.62
    directions = forward + ticks[None, :, None] * right + ticks[:, None, None] * down
    return eye.expand(size * size, 3), normalize(directions.reshape(-1, 3), dim=-1)


def picture(size: int) -> Tensor:
    """Returns the scene as bytes of shape (size, size, 3)."""
    density, _ = field(raymarching.cell_centers(RESOLUTION, BOUND))
    grid = raymarching.occupancy_grid(density, threshold=1e-3, bound=BOUND)
    pixels = raymarching.render_stepwise(field, *camera_rays(size), grid, step=0.002, batch=32)
    background = density.new_tensor([0.004, 0.006, 0.016])
    linear = pixels.color + (1 - pixels.opacity[:, None]) * background
    return (255 * linear.clamp(0, 1).pow(1 / 2.2)).round().byte().reshape(size, size, 3)


def encode_png(image: Tensor) -> bytes:
    """Encodes bytes of shape (height, width, 3) as an RGB PNG."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    height, width, _ = image.shape
    # Filter 1 stores each byte's difference from the pixel to its left.
    rows = image.diff(dim=1, prepend=torch.zeros_like(image[:, :1])).flatten(1)
    lines = b"".join(bytes([1, *row]) for row in rows.tolist())
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(lines, 9))
        + chunk(b"IEND", b"")
    )


def main() -> None:
    """Runs the program."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the PNG file to write")
    parser.add_argument("--size", type=int, default=480, help="width and height")
    args = parser.parse_args()
    if args.size < 1:
        parser.error("--size must be positive")
    # `bazel run` starts a program in its runfiles, and says where it was called.
    output = Path(os.environ.get("BUILD_WORKING_DIRECTORY", ".")) / args.output
    output.write_bytes(encode_png(picture(args.size)))
    print(f"wrote {output}")


if __name__ == "__main__":
    main()
