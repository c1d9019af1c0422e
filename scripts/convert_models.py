"""Makes small models with TensorFlow's converter, as its users do, for the slow tests.

Their weights are random. `make converted` runs this in an environment of its own.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

VOCABULARY = 500


def cnn() -> Any:
    image = keras.Input((64, 64, 3), name="image")
    value = layers.Conv2D(16, 3, strides=2, padding="same")(layers.Rescaling(0.5, 0.1)(image))
    value = layers.ReLU(6)(layers.BatchNormalization()(value))
    for channels in (32, 64):
        value = layers.SeparableConv2D(channels, 3, padding="same", activation="relu")(value)
        branch = layers.Conv2D(channels, 3, padding="same", activation="swish")(value)
        value = layers.MaxPooling2D()(layers.Add()([value, branch]))
    value = layers.Dense(64, activation="relu")(layers.GlobalAveragePooling2D()(value))
    return keras.Model(image, layers.Dense(10, activation="softmax")(value))


def lstm(unroll: bool = False) -> Any:
    # The converter needs a fixed batch to lower the loop's lists to tensors.
    frames = keras.Input((20, 32), batch_size=1, name="frames")
    value = layers.LSTM(64, return_sequences=True, unroll=unroll)(frames)
    value = layers.LSTM(64, unroll=unroll)(value)
    return keras.Model(frames, layers.Dense(10, activation="softmax")(value))


def transformer() -> Any:
    tokens = keras.Input((32,), batch_size=1, dtype="int32", name="tokens")
    value = layers.Embedding(VOCABULARY, 64)(tokens)
    value = value + np.random.default_rng(0).normal(0, 0.05, (32, 64)).astype(np.float32)
    for _ in range(2):
        attended = layers.MultiHeadAttention(4, 16)(value, value, use_causal_mask=True)
        value = layers.LayerNormalization()(value + attended)
        hidden = layers.Dense(128, activation="gelu")(value)
        value = layers.LayerNormalization()(value + layers.Dense(64)(hidden))
    return keras.Model(tokens, layers.Dense(VOCABULARY)(value))


def samples(model: Any) -> Iterator[list[Any]]:
    """What the converter calibrates on. The test draws its inputs in the same way."""
    rng, shape = np.random.default_rng(0), (1, *model.input.shape[1:])
    for _ in range(16):
        if model.input.dtype == "int32":
            yield [rng.integers(0, VOCABULARY, shape, np.int32)]
        else:
            yield [rng.uniform(-1, 1, shape).astype(np.float32)]


def convert(model: Any, form: str) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "int8":
        converter.representative_dataset = lambda: samples(model)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_output_type = tf.int8
        if model.input.dtype == "float32":
            converter.inference_input_type = tf.int8
    return bytes(converter.convert())


def two_signatures() -> bytes:
    """`push` adds to a running total, and `peek` reads it. Both use the same weights."""
    weights = tf.constant(np.random.default_rng(0).normal(0, 0.1, (256, 256)), tf.float32)
    module = tf.Module()
    module.total = tf.Variable(tf.ones((1, 256)))

    def push(frame: Any) -> dict[str, Any]:
        return {"total": module.total.assign_add(tf.tanh(frame @ weights))}

    def peek(frame: Any) -> dict[str, Any]:
        return {"scores": (module.total * frame) @ weights}

    frame = tf.TensorSpec((1, 256), name="frame")
    signatures = {
        each.__name__: tf.function(each).get_concrete_function(frame) for each in (push, peek)
    }
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, signatures)
        return bytes(tf.lite.TFLiteConverter.from_saved_model(folder).convert())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "two_signatures.tflite").write_bytes(two_signatures())
    makers: list[Callable[[], Any]] = [cnn, transformer, lstm]
    for make in makers:
        for form in ("float", "dynamic", "int8"):
            keras.utils.set_random_seed(0)
            # The converter crashes while it calibrates a model that has a loop.
            model = lstm(unroll=True) if make is lstm and form == "int8" else make()
            (folder / f"{make.__name__}_{form}.tflite").write_bytes(convert(model, form))


if __name__ == "__main__":
    main()
