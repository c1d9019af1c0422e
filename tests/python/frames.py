"""Pictures as cameras deliver them."""

import numpy as np
from PIL import Image


def scene(corpus):
    """A 720p picture with a person at the left and a cat at the right, and where each is."""
    canvas = Image.new("RGB", (1280, 720), (150, 150, 140))
    places = {"grace_hopper.bmp": (40, 110, 557, 716), "cat.bmp": (660, 200, 1260, 600)}
    for name, (left, top, right, bottom) in places.items():
        with Image.open(corpus / "inputs" / name) as image:
            canvas.paste(image.resize((right - left, bottom - top)), (left, top))
    return canvas, dict(zip(["person", "cat"], places.values(), strict=True))


def nv12(image, stride):
    """In BT.709's limited range, with noise in each row's padding."""
    rgb = np.asarray(image) / 255
    height, width, _ = rgb.shape
    luma = rgb @ [0.2126, 0.7152, 0.0722]
    chroma = (rgb[..., [2, 0]] - luma[..., None]) / [1.8556, 1.5748]
    chroma = chroma.reshape(height // 2, 2, width // 2, 2, 2).mean(axis=(1, 3))
    frame = np.random.default_rng(0).integers(256, size=(height * 3 // 2, stride), dtype=np.uint8)
    frame[:height, :width] = np.round(16 + 219 * luma)
    frame[height:, :width] = np.round(128 + 224 * chroma).reshape(height // 2, width)
    return frame.tobytes()
