"""Running converted models, from any thread. A model is loaded when it first has work to do."""

import threading
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from hideseek.io.digests import code_digest, digest
from hideseek.io.pixels import resize
from hideseek.models import cpu
from hideseek.models.cards import Device, Engine, ModelCard, Precision

WHITE = 255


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

    @cached_property
    def key(self) -> str:
        """Changes with everything that the outputs for a picture's file depend on."""
        return digest(self.card.key, self.precision, self.device, code_digest(__file__))

    def _run(self, pictures: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        with self._lock:
            self.passes += len(pictures)
            self._engine = self._engine or self._load()
        return self._engine(pictures)

    def _load(self) -> Engine:
        if self.device == "cpu":
            return cpu.cpu_engine(self.card, self.precision, self.threads)
        from hideseek.models.gpu import gpu_engine  # Only this path waits for torch.

        return gpu_engine(self.card, self.precision, self.device)


class Detector(Runtime):
    def detect(
        self, tiles: Sequence[np.ndarray], queries: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Returns for each tile a box for each patch, and its logit for each query."""
        return [(boxes, query_logits(patches, queries)) for boxes, patches in self.embed(tiles)]

    def embed(self, tiles: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Returns for each tile its patches' boxes, in pixels and not clipped, and embeddings."""
        if self.card.fit == "pad":  # OWLv2 was trained with black below and to the right.
            tiles = [_padded(tile, value=0, share_before=0) for tile in tiles]
        squares = [resize(tile, self.card.side, self.card.side) for tile in tiles]
        found = []
        for tile, (patches, boxes) in zip(tiles, self._run(squares), strict=True):
            centre, half = boxes[:, :2] * tile.shape[1::-1], boxes[:, 2:] * tile.shape[1::-1] / 2
            found.append((np.hstack([centre - half, centre + half]), patches))
        return found


def query_logits(patches: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Returns the (patches, queries) logits for the embeddings that a detector has made."""
    return patches[:, :-1] @ queries.T + patches[:, -1:]


class Classifier(Runtime):
    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """Returns a unit vector for each crop.

        Crops are padded to squares. CLIP's own processor would cut the head and the feet off a
        tall figure, and SigLIP's would squash it.
        """
        side = self.card.side
        squares = [resize(_padded(crop, WHITE, share_before=0.5), side, side) for crop in crops]
        return np.array([embedding for [embedding] in self._run(squares)])


def _padded(pixels: np.ndarray, value: int, share_before: float) -> np.ndarray:
    spare = max(pixels.shape[:2]) - np.array(pixels.shape[:2])
    if not spare.any():
        return pixels
    before = (share_before * spare).astype(int)
    return np.pad(
        pixels, [*zip(before, spare - before, strict=True), (0, 0)], constant_values=value
    )
