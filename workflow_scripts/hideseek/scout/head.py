"""Running the scout's trained head without torch, and how its outputs stand for boxes."""

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.scout.backbone import STRIDE, windows_of
from hideseek.search import geometry

FIGURE_SIZE = 72  # The longer side, in pixels, at which the head sees a figure best.
BOX_OUTPUTS = 4
SIZE_UNIT = 0.25  # In the logarithm of a width or a height. It errs about as much as a cell does.


def run_on_grid(head: Arrays, cells: np.ndarray) -> np.ndarray:
    """Computes for every cell's window what `training.Head` computes for one."""
    hidden = _layer(head, "cell", cells).clip(min=0)
    # A border of zeros would stand for other features here than it does in training.
    border = head["cell.bias"].clip(min=0)
    windows = windows_of(hidden - border) + border
    return _finish(head, windows)


def run_on_windows(head: Arrays, windows: np.ndarray) -> np.ndarray:
    return _finish(head, _layer(head, "cell", windows).clip(min=0))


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
    coded = outputs[..., -BOX_OUTPUTS:].astype(float).clip(-5, 3)
    centres = window_centres + STRIDE * coded[..., :2]
    halves = FIGURE_SIZE / 2 * np.exp(SIZE_UNIT * coded[..., 2:])
    return np.hstack([centres - halves, centres + halves])


def _finish(head: Arrays, hidden_windows: np.ndarray) -> np.ndarray:
    flat = hidden_windows.reshape(*hidden_windows.shape[:-3], -1)
    return _layer(head, "output", _layer(head, "window", flat).clip(min=0))


def _layer(head: Arrays, name: str, values: np.ndarray) -> np.ndarray:
    outputs = values.reshape(-1, values.shape[-1]) @ head[f"{name}.weight"].T + head[f"{name}.bias"]
    return outputs.reshape(*values.shape[:-1], -1)
