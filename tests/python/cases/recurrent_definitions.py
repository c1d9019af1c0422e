"""NumPy definitions of the float32 and dynamic-range layers, for where LiteRT is wrong.

Operands are arrays, or None where they are left out. Integer weights are (values, scale).
"""

import numpy as np

from cases.case import NONE, RELU, RELU6, RELU_N1_TO_1, TANH

ACTIVATIONS = {
    NONE: lambda x: x,
    RELU: lambda x: np.maximum(x, 0),
    RELU_N1_TO_1: lambda x: np.clip(x, -1, 1),
    RELU6: lambda x: np.clip(x, 0, 6),
    TANH: np.tanh,
}


def rounded(x):
    return np.copysign(np.floor(np.abs(np.float64(x)) + 0.5), x)


def rounded_rows(rows, asymmetric):
    """Each row, at the nearest of 8-bit steps that cover its range. A row that is clamped at both
    ends is full of ties, so this takes them in float32 and away from zero, as the layers do."""
    lowest = rows.min(-1, keepdims=True, initial=0)
    highest = rows.max(-1, keepdims=True, initial=0)
    step = (highest - lowest) / 255 if asymmetric else np.maximum(highest, -lowest) / 127
    step = np.where(step == 0, 1, step)
    zero = rounded(-128 - lowest / step) if asymmetric else 0
    stored = rounded(np.float32(rows) * (1 / np.float32(step))) + zero
    return (np.clip(stored, -128, 127) - zero) * step


def real(weights):
    return weights[0] * weights[1] if isinstance(weights, tuple) else weights


def clipped(values, clip):
    return np.clip(values, -clip, clip) if clip else values


def logistic(x):
    return (1 + np.tanh(x / 2)) / 2


class Recurrence:
    """One direction of a layer, which keeps its state. `fields` are the node's options."""

    def __init__(self, fields, reverse):
        self.fields, self.reverse = fields, reverse
        self.activate = ACTIVATIONS[fields["fusedActivationFunction"]]
        self.state = None

    def product(self, weights, rows):
        if weights is None or rows is None:
            return 0
        if isinstance(weights, tuple):
            rows = rounded_rows(rows, self.fields["asymmetricQuantizeInputs"])
        return rows @ real(weights).T if real(weights).ndim == 2 else rows * weights

    def run(self, source, auxiliary=None):
        source = source.astype(np.float64)
        if source.ndim == 2:
            return self.step(source, None).astype(np.float32)
        axis = 0 if self.fields["timeMajor"] else 1
        order = slice(None, None, -1 if self.reverse else 1)
        results = [
            self.step(source.take(t, axis), None if auxiliary is None else auxiliary.take(t, axis))
            for t in range(source.shape[axis])[order]
        ]
        return np.stack(results[order], axis).astype(np.float32)


class Rnn(Recurrence):
    def __init__(self, fields, operands, auxiliary_weights, reverse=False):
        super().__init__(fields, reverse)
        self.weights, self.recurrent, self.bias = operands
        self.auxiliary_weights = auxiliary_weights

    def step(self, source, auxiliary):
        total = self.bias + self.product(self.weights, source)
        total = total + self.product(self.auxiliary_weights, auxiliary)
        self.state = self.activate(total + self.product(self.recurrent, self.state))
        return self.state


class Lstm(Recurrence):
    def __init__(self, fields, operands, gains=(), auxiliary_weights=(), reverse=False):
        """`operands` are the 17 that each direction has in the file."""
        super().__init__(fields, reverse)
        self.weights, self.recurrent, self.biases = operands[:4], operands[4:8], operands[11:15]
        self.peepholes = [*operands[8:10], None, operands[10]]
        self.projection, self.projection_bias = operands[15:]
        self.gains, self.auxiliary_weights = gains or [None] * 4, auxiliary_weights or [None] * 4
        self.cell = 0

    def gate(self, index, source, auxiliary):
        total = self.product(self.weights[index], source)
        total = total + self.product(self.auxiliary_weights[index], auxiliary)
        total = total + self.product(self.recurrent[index], self.state)
        if self.peepholes[index] is not None:
            total = total + real(self.peepholes[index]) * self.cell
        if self.gains[index] is not None:
            deviation = np.sqrt(total.var(-1, keepdims=True) + 1e-8)
            total = (total - total.mean(-1, keepdims=True)) / deviation * self.gains[index]
        return total + self.biases[index]

    def step(self, *rows):
        forget = logistic(self.gate(1, *rows))
        admit = 1 - forget if self.weights[0] is None else logistic(self.gate(0, *rows))
        cell = forget * self.cell + admit * self.activate(self.gate(2, *rows))
        self.cell = clipped(cell, self.fields["cellClip"])
        state = logistic(self.gate(3, *rows)) * self.activate(self.cell)
        if self.projection is not None:
            bias = 0 if self.projection_bias is None else self.projection_bias
            state = clipped(self.product(self.projection, state) + bias, self.fields["projClip"])
        self.state = state
        return state


def both_ways(forward, backward, weighted, merged):
    """A function from the input, and any auxiliary one, to the outputs."""

    def run(inputs):
        if weighted:
            results = [forward.run(*inputs), backward.run(*inputs)]
        else:
            results = [forward.run(inputs[0]), backward.run(inputs[-1])]
        return [np.concatenate(results, -1)] if merged else results

    return run
