"""Draws a phantom and its reconstructions from 30 views, by FDK and SART, into a PNG file."""

import argparse
import itertools
import os
from pathlib import Path

import numpy as np
from PIL import Image

import spheres
import tomography


def main() -> None:
    """Runs the program."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the PNG file to write")
    # `bazel run` starts a program in its runfiles, and says where it was called.
    output = os.environ.get("BUILD_WORKING_DIRECTORY", ".") / parser.parse_args().output

    geometry, angles = spheres.scanner(160), tomography.full_circle(30)
    truth = spheres.draw(geometry, spheres.HEAD)
    measured = spheres.chords(geometry, spheres.HEAD, angles)
    sweeps = tomography.sart(geometry, measured, angles, subsets=10)
    results = {
        "FDK": tomography.fdk(geometry, measured),
        "SART": next(itertools.islice(sweeps, 9, None)),
    }
    for name, volume in results.items():
        print(f"{name}: root mean square error {np.sqrt(np.mean((volume - truth) ** 2)):.3f}")

    panels = np.hstack([volume[geometry.voxels // 2] for volume in (truth, *results.values())])
    Image.fromarray((255 * panels.clip(0, 1)).astype(np.uint8)).save(output)


if __name__ == "__main__":
    main()
