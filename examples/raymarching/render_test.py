import struct
import zlib

import torch

import render


def test_picture_shows_the_knot_and_survives_encoding():
    image = render.picture(16).cpu()
    brightness = image.amax(-1)
    assert brightness[0, 0] < 60
    assert 0.15 < (brightness > 100).float().mean() < 0.7

    png = render.encode_png(image)
    assert struct.unpack(">4sII", png[12:24]) == (b"IHDR", 16, 16)
    lines = zlib.decompress(png[png.index(b"IDAT") + 4 : png.index(b"IEND") - 8])
    differences = torch.tensor(list(lines)).reshape(16, -1)[:, 1:].reshape(16, 16, 3)
    assert torch.equal(differences.cumsum(1).byte(), image)
