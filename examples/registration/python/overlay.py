"""Registers a moved phantom, and draws a slice before and after into a PNG file."""

import argparse
import os
from pathlib import Path

import numpy as np
from PIL import Image

import phantom
import registration


def main() -> None:
    """Runs the program."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the PNG file to write")
    # `bazel run` starts a program in its runfiles, and says where it was called.
    output = os.environ.get("BUILD_WORKING_DIRECTORY", ".") / parser.parse_args().output

    truth = phantom.known_transform()
    reference, floating = phantom.draw(truth), phantom.draw()
    found = registration.align(reference, floating)
    aligned = registration.resample(floating, found, reference.shape)
    error = np.linalg.norm(phantom.apply(found - truth), axis=-1).max()
    print(f"largest error: {error:.2f} voxels")

    # The reference is magenta and the other volume green, so where they agree is grey.
    middle = phantom.SIDE // 2
    panels = [
        np.dstack([reference[middle], x[middle], reference[middle]]) for x in (floating, aligned)
    ]
    image = Image.fromarray((255 * np.hstack(panels).clip(0, 1)).astype(np.uint8))
    image.resize((4 * image.width, 4 * image.height), Image.Resampling.NEAREST).save(output)


if __name__ == "__main__":
    main()
