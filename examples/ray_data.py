"""Classifies a folder of digits with Ray Data, on one machine or on a cluster:

python examples/ray_data.py examples/demo/digits.tflite examples/demo
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import ray

import pinnace


def classify(batch: dict[str, Any], network: pinnace.Network) -> dict[str, Any]:
    images = np.reshape(batch["image"], (-1, 1, 28, 28, 1))
    classes = [network.run([image])["scores"].argmax() for image in images]
    return {"path": batch["path"], "class": classes}


# Loaded from bytes, a network takes its model with it, so the workers need no shared folder.
network = pinnace.load(Path(sys.argv[1]).read_bytes())
pictures = ray.data.read_images(sys.argv[2], size=(28, 28), mode="L", include_paths=True)
for row in pictures.map_batches(classify, fn_args=[network]).iter_rows():
    print(f"{row['path']}: class {row['class']}")
