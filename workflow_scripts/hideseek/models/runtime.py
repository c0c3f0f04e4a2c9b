"""Running converted models, from any thread. A model is loaded when it first has work to do."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import cv2
import numpy as np
import onnxruntime
from scipy.special import expit
from threadpoolctl import threadpool_limits

from hideseek.io.digests import digest_with_imports
from hideseek.io.pixels import resize
from hideseek.models.cards import Device, Fit, ModelCard, Precision

# From pictures of one size, and a model's other inputs, to its outputs for each picture.
Engine = Callable[..., list[list[np.ndarray]]]


def fit_square(pixels: np.ndarray, side: int, fit: Fit) -> np.ndarray:
    """A model's input, made square in the way that the model was trained with."""
    height, width = pixels.shape[:2]
    if fit == "pad":
        longer = max(width, height)
        pixels = np.pad(pixels, ((0, longer - height), (0, longer - width), (0, 0)))
    elif fit == "centre":
        shorter = min(width, height)
        top, left = (height - shorter) // 2, (width - shorter) // 2
        pixels = pixels[top : top + shorter, left : left + shorter]
    return resize(pixels, side, side)


@cache
def _workers(threads: int) -> ThreadPoolExecutor:
    """One pool for all models, so that together they keep to the job's threads."""
    return ThreadPoolExecutor(threads)


def cpu_engine(card: ModelCard, precision: Precision, threads: int) -> Engine:
    """A thread for each pass, which is faster than sharing a pass out. There are no batches:
    int8 scales by its whole input, so a batch would mix answers."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        card.graph(precision), options, providers=["CPUExecutionProvider"]
    )

    def run(pictures: Sequence[np.ndarray], **inputs: np.ndarray) -> list[list[np.ndarray]]:
        def run_one(pixels: np.ndarray) -> list[np.ndarray]:
            return [part[0] for part in session.run(None, {"pixels": pixels[None], **inputs})]

        return list(_workers(threads).map(run_one, pictures))

    return run


class Runtime:
    def __init__(
        self, card: ModelCard, precision: Precision, threads: int, device: Device = "cpu"
    ) -> None:
        self.card, self.precision, self.threads, self.device = card, precision, threads, device
        self.passes = 0
        self._engine: Engine | None = None
        self._lock = threading.Lock()
        # The threads are ours to share out. And sums would come out differently on more of them.
        cv2.setNumThreads(1)
        threadpool_limits(1, "blas")

    @property
    def key(self) -> str:
        engine = "cpu" if self.device == "cpu" else digest_with_imports(__file__)
        return f"{self.card.key} {self.precision} {engine}"

    def _run(self, pictures: Sequence[np.ndarray], **inputs: np.ndarray) -> list[list[np.ndarray]]:
        with self._lock:
            self.passes += len(pictures)
            self._engine = self._engine or self._load()
        return self._engine(pictures, **inputs)

    def _load(self) -> Engine:
        if self.device == "cpu":
            return cpu_engine(self.card, self.precision, self.threads)
        from hideseek.models.gpu import gpu_engine  # Only this path waits for torch.

        return gpu_engine(self.card, self.precision, self.device)

    def _squares(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [fit_square(pixels, self.card.side, self.card.fit) for pixels in pictures]


class Detector(Runtime):
    def detect(
        self, tiles: Sequence[np.ndarray], queries: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each tile: each patch's box, in pixels and not clipped, and best query's score."""
        found = []
        outputs = self._run(self._squares(tiles), queries=queries)
        for tile, (logits, boxes) in zip(tiles, outputs, strict=True):
            height, width = tile.shape[:2]
            extent = [max(width, height)] * 2 if self.card.fit == "pad" else [width, height]
            centre, half = boxes[:, :2] * extent, boxes[:, 2:] * extent / 2
            found.append((np.hstack([centre - half, centre + half]), expit(logits.max(axis=1))))
        return found


class Classifier(Runtime):
    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([embedding for [embedding] in self._run(self._squares(crops))])
