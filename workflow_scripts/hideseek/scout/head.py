"""The scout's head: a three-layer network from a window of backbone cells to a class and a box.

Its outputs are a logit for the background, a logit for each character, and an encoded box.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from hideseek.io.cache import Arrays
from hideseek.search import geometry

STRIDE = 16  # Pixels to a cell.
WINDOW = 5  # Cells along each side of a window.
FIGURE_SIZE = 72  # The longer side, in pixels, that a box is encoded relative to.
SIZE_UNIT = 0.25  # Of a box's log size, so that its errors weigh about as much as its centre's.
BOX_OUTPUTS = 4

BACKGROUND = -1
UNLABELLED = -2  # An off-centre window has a box as its target, but no class.
MINED = -3  # Background that no classifier has checked, and that may be a figure.

CELL_WIDTH, WINDOW_WIDTH = 48, 128
BATCH, LEARNING_RATE, WEIGHT_DECAY, DROPOUT, LABEL_SMOOTHING = 128, 3e-3, 0.1, 0.5, 0.01
BOX_WEIGHT, HUBER_DELTA = 0.5, 0.2
MINED_EXPONENT = 0.7  # The q of the generalised cross-entropy.


class Examples(NamedTuple):
    windows: np.ndarray  # (N, WINDOW * WINDOW * channels)
    labels: np.ndarray  # (N,) a character's number, BACKGROUND, UNLABELLED or MINED.
    boxes: np.ndarray  # (N, 4) from `encode_boxes`, or NaN where there is none to learn.

    @classmethod
    def without_boxes(cls, windows: np.ndarray, labels: np.ndarray | int) -> Self:
        count = len(windows)
        return cls(windows, np.full(count, labels), np.full((count, BOX_OUTPUTS), np.nan))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def sample(self, count: int, random: np.random.Generator) -> Self:
        rows = random.permutation(len(self.labels))[:count]
        return type(self)(*(array[rows] for array in self))


def windows_of(cells: np.ndarray) -> np.ndarray:
    """Returns a (rows, columns, WINDOW, WINDOW, channels) view of each cell's surroundings."""
    padded = np.pad(cells, ((WINDOW // 2,) * 2, (WINDOW // 2,) * 2, (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (WINDOW, WINDOW), axis=(0, 1))
    return windows.transpose(0, 1, 3, 4, 2)


def cell_centres(cells: np.ndarray) -> np.ndarray:
    """Turns (column, row) into (x, y)."""
    return (cells + 0.5) * STRIDE


def run_on_grid(head: Arrays, cells: np.ndarray) -> np.ndarray:
    """Equals `run_on_windows(head, windows_of(cells))`, but runs the first layer once a cell."""
    hidden, border = _layer(head, "cell", cells).clip(min=0), head["cell.bias"].clip(min=0)
    return _last_layers(head, windows_of(hidden - border) + border)


def run_on_windows(head: Arrays, windows: np.ndarray) -> np.ndarray:
    """Turns (..., WINDOW, WINDOW, channels) into (..., outputs)."""
    return _last_layers(head, _layer(head, "cell", windows).clip(min=0))


def class_logits(outputs: np.ndarray) -> np.ndarray:
    """Returns the logit of each character against everything else."""
    logits = outputs[..., :-BOX_OUTPUTS].astype(float)
    logs = (logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))[..., 1:]
    return logs - np.log(-np.expm1(logs) + 1e-9)


def figure_logits(outputs: np.ndarray) -> np.ndarray:
    """Returns the logit of any character against the background."""
    return np.logaddexp.reduce(outputs[..., 1:-BOX_OUTPUTS], axis=-1) - outputs[..., 0]


def encode_boxes(boxes: np.ndarray, window_centres: np.ndarray) -> np.ndarray:
    offsets = (geometry.centres(boxes) - window_centres) / STRIDE
    return np.hstack([offsets, np.log(geometry.sizes(boxes) / FIGURE_SIZE) / SIZE_UNIT])


def decode_boxes(outputs: np.ndarray, window_centres: np.ndarray) -> np.ndarray:
    coded = outputs[..., -BOX_OUTPUTS:].astype(float).clip(-5, 4)
    centres = window_centres + STRIDE * coded[..., :2]
    halves = FIGURE_SIZE / 2 * np.exp(SIZE_UNIT * coded[..., 2:])
    return np.hstack([centres - halves, centres + halves])


def random_head(channels: int, characters: int) -> Arrays:
    random, head = np.random.default_rng(0), {}
    for name, (inputs, outputs) in {
        "cell": (channels, CELL_WIDTH),
        "window": (WINDOW**2 * CELL_WIDTH, WINDOW_WIDTH),
        "output": (WINDOW_WIDTH, 1 + characters + BOX_OUTPUTS),
    }.items():
        head[f"{name}.weight"] = random.uniform(-1, 1, (inputs, outputs)) / inputs**0.5
        head[f"{name}.bias"] = random.uniform(-1, 1, outputs) / inputs**0.5
    return {name: values.astype(np.float32) for name, values in head.items()}


def train_head(start: Arrays, examples: Examples, steps: int) -> Arrays:
    """Runs AdamW with a one-cycle schedule. It is written in numpy, to spare importing torch."""
    count = len(examples.labels)
    random = np.random.default_rng(count)
    head = {name: values.copy() for name, values in start.items()}
    means, squares = ({name: np.zeros_like(head[name]) for name in head} for _ in range(2))
    rates = np.interp(range(steps), [0, 0.3 * steps, steps], [0.04, 1, 0]) * LEARNING_RATE
    for step, rate in enumerate(rates.tolist(), start=1):
        rows = random.integers(count, size=BATCH)
        # Whole cells are dropped, as if something stood in front of them.
        kept = (random.random((BATCH, WINDOW**2, 1)) > DROPOUT) / np.float32(1 - DROPOUT)
        batch = Examples(*(array[rows] for array in examples))
        corrected = rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for name, gradient in gradients(head, batch, kept).items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.001 * (gradient**2 - squares[name])
            head[name] *= 1 - rate * WEIGHT_DECAY
            head[name] -= corrected * means[name] / (np.sqrt(squares[name]) + 1e-9)
    return head


def gradients(head: Arrays, batch: Examples, kept: np.ndarray) -> Arrays:
    """Backpropagates the loss. `kept` is the (N, WINDOW * WINDOW, 1) dropout mask."""
    count = len(batch.labels)
    cells = batch.windows.astype(np.float32).reshape(count, WINDOW**2, -1)
    first = (_layer(head, "cell", cells).clip(min=0) * kept).reshape(count, -1)
    second = _layer(head, "window", first).clip(min=0)
    at_output = _loss_gradient(_layer(head, "output", second), batch)
    at_window = at_output @ head["output.weight"].T * (second > 0)
    at_cell = (at_window @ head["window.weight"].T * (first > 0)).reshape(count, -1, CELL_WIDTH)

    result = {}
    for name, (inputs, gradient) in {
        "cell": (cells.reshape(-1, cells.shape[-1]), (at_cell * kept).reshape(-1, CELL_WIDTH)),
        "window": (first, at_window),
        "output": (second, at_output),
    }.items():
        result[f"{name}.weight"], result[f"{name}.bias"] = inputs.T @ gradient, gradient.sum(axis=0)
    return result


def _loss_gradient(outputs: np.ndarray, batch: Examples) -> np.ndarray:
    """The loss is a weighted cross-entropy for the class, and a Huber loss for the box."""
    probabilities, labels = softmax(outputs[:, :-BOX_OUTPUTS], axis=1), batch.labels
    classes, is_labelled = probabilities.shape[1], labels != UNLABELLED
    targets = np.eye(classes)[(labels + 1).clip(min=0)]
    targets += LABEL_SMOOTHING * (1 / classes - targets)
    # A mined negative weighs less the more it looks like a figure.
    weights = np.where(labels == MINED, probabilities[:, 0] ** MINED_EXPONENT, is_labelled)
    of_class = weights[:, None] * (probabilities - targets) / max(1, is_labelled.sum())
    errors = np.nan_to_num(outputs[:, -BOX_OUTPUTS:] - batch.boxes)
    of_box = BOX_WEIGHT * (errors / HUBER_DELTA).clip(-1, 1) / len(labels)
    return np.hstack([of_class, of_box]).astype(np.float32)


def _last_layers(head: Arrays, hidden_windows: np.ndarray) -> np.ndarray:
    flat = hidden_windows.reshape(*hidden_windows.shape[:-3], -1)
    return _layer(head, "output", _layer(head, "window", flat).clip(min=0))


def _layer(head: Arrays, name: str, values: np.ndarray) -> np.ndarray:
    outputs = values.reshape(-1, values.shape[-1]) @ head[f"{name}.weight"] + head[f"{name}.bias"]
    return outputs.reshape(*values.shape[:-1], -1)
