"""The detector, the classifier and the backbone, for the workflow and for Python alike.

Conversion, the precision check and the loading of each graph wait until they are needed. A model
may be called from several threads, and no output depends on the other inputs of a call.
"""

import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self, cast

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from hideseek.io.digests import code_digest, digest
from hideseek.io.files import read_json
from hideseek.io.parallel import MAX_THREADS
from hideseek.io.pixels import resize
from hideseek.models import cpu
from hideseek.models.devices import choose_device
from hideseek.models.precision import Engine, choose_precision
from hideseek.models.specs import Device, ModelSpec, Precision, converted_folder, find_model
from hideseek.models.text import TextEncoder
from hideseek.models.vocabulary import vocabulary_texts

log = logging.getLogger(__name__)

WHITE = 255
MAX_STRIP_PIXELS = 1_600_000  # A million take the backbone about 160 MB on each thread.
STRIP_MARGIN = 4  # A strip overlaps each neighbour by this many rows of cells.


class Model:
    """`device` and `precision` are the settings of those names."""

    def __init__(
        self, spec: ModelSpec, threads: int = 1, device: str = "auto", precision: str = "auto"
    ) -> None:
        self.spec, self.threads = spec, min(threads, MAX_THREADS)
        self.passes = 0  # The number of pictures that the vision model has processed.
        self._device, self._precision = device, precision
        self._engines: dict[tuple[Precision, int], Engine] = {}
        self._lock = threading.Lock()

    @classmethod
    def read(cls, file: Path | str, threads: int = 1) -> Self:
        """Loads the output of `prepare_model` in a job, and limits the job's other threads."""
        cv2.setNumThreads(1)  # For the reasons in `single_threaded`.
        threadpool_limits(1, "blas")
        stored = read_json(file)
        return cls(ModelSpec(*stored["spec"]), threads, stored["device"], stored["precision"])

    @cached_property
    def device(self) -> Device:
        return choose_device(self._device, self._precision)

    @cached_property
    def precision(self) -> Precision:
        with self._lock:
            is_given = self._precision != "auto"
            return cast(Precision, self._precision) if is_given else self._choose_precision()

    @cached_property
    def key(self) -> str:
        """Changes with everything but the input that the outputs depend on."""
        return digest(self.spec.key, self.precision, self.device, code_digest(__file__))

    def _run(self, pictures: Sequence[np.ndarray], stride: int = 16) -> list[list[np.ndarray]]:
        precision = self.precision  # Outside the lock: in Python 3.11 it takes one of its own.
        with self._lock:
            self.passes += len(pictures)
            engine = self._engine(precision, stride)
        return engine(pictures)

    def _engine(self, precision: Precision, stride: int = 16) -> Engine:
        if (precision, stride) not in self._engines:
            if self.device == "cpu":
                name = f"{precision}_{stride}" if self.spec.role == "backbone" else precision
                graph = converted_folder(self.spec) / f"{name}.onnx"
                engine: Engine = cpu.CpuEngine(graph, self.threads)
            else:
                from hideseek.models import gpu  # Only this path imports torch.

                engine = gpu.GpuEngine(self.spec, precision, stride, self.device)
            self._engines[precision, stride] = engine
        return self._engines[precision, stride]

    def _choose_precision(self) -> Precision:
        if self.device == "cpu":
            chosen = choose_precision(self.spec, "int8", cpu.describe_machine(), self._engine)
        else:
            from hideseek.models import gpu

            chosen = choose_precision(self.spec, "fp16", gpu.describe_machine(), self._engine)
        self._engines = {key: one for key, one in self._engines.items() if key[0] == chosen}
        return chosen


class TextImageModel(Model):
    VOCABULARY_TEMPLATE = "{}"

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Returns (texts, dimensions) embeddings. They are computed on the CPU on any device."""
        return self._text_encoder.encode(texts)

    @cached_property
    def vocabulary(self) -> np.ndarray:
        """The (nouns, dimensions) embeddings of a broad list of nouns."""
        return self.encode(vocabulary_texts(self.VOCABULARY_TEMPLATE))

    @cached_property
    def _text_encoder(self) -> TextEncoder:
        return TextEncoder(self.spec, self.threads)


class Detector(TextImageModel):
    def embed(self, tiles: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Returns for each tile its (patches, 4) boxes and (patches, dimensions + 1) embeddings.

        Boxes are left, top, right and bottom in the tile's pixels, and are not clipped.
        """
        if self.spec.model_type == "owlv2":  # It was trained with black below and to the right.
            squares = [_padded(tile, self.spec.side, value=0, share_before=0) for tile in tiles]
            sizes = [(max(tile.shape[:2]),) * 2 for tile in tiles]
        else:
            squares = [resize(tile, self.spec.side, self.spec.side) for tile in tiles]
            sizes = [tile.shape[1::-1] for tile in tiles]
        found = []
        for size, (patches, boxes) in zip(sizes, self._run(squares), strict=True):
            centre, half = boxes[:, :2] * size, boxes[:, 2:] * size / 2
            found.append((np.hstack([centre - half, centre + half]), patches))
        return found


def query_logits(patches: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Returns (patches, queries) logits from the outputs of a detector's `embed` and `encode`."""
    return patches[:, :-1] @ queries.T + patches[:, -1:]


class Classifier(TextImageModel):
    """Its text embeddings are scaled, so that `embed(crops) @ encode(texts).T` gives logits."""

    VOCABULARY_TEMPLATE = "a photo of {}"

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """Returns (crops, dimensions) unit vectors.

        Crops are padded to squares. CLIP's own processor would cut the head and the feet off a
        tall figure, and SigLIP's would squash it.
        """
        side = self.spec.side
        squares = [_padded(crop, side, WHITE, share_before=0.5) for crop in crops]
        return np.array([embedding for [embedding] in self._run(squares)])


class Backbone(Model):
    """A ResNet's first three stages at a stride of 16 pixels, or its first two at 8."""

    def features(self, pixels: np.ndarray, stride: int = 16) -> np.ndarray:
        """Returns (rows, columns, channels) for a picture of any size, computed in strips."""
        height, width = pixels.shape[:2]
        padded = np.pad(pixels, ((0, -height % stride), (0, -width % stride), (0, 0)), "edge")
        rows = len(padded) // stride
        count = min(rows, math.ceil(height * width / MAX_STRIP_PIXELS))
        spans = [
            (max(0, top - STRIP_MARGIN), top, bottom)
            for top, bottom in pairwise(np.linspace(0, rows, count + 1).astype(int))
        ]
        strips = [padded[start * stride : (end + STRIP_MARGIN) * stride] for start, _, end in spans]
        return np.vstack(
            [
                np.dstack(stages)[top - start : end - start]
                for stages, (start, top, end) in zip(self._run(strips, stride), spans, strict=True)
            ]
        )

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """Returns (crops, rows, columns, channels) at a stride of 16, for crops of one size."""
        return np.array([np.dstack(stages) for stages in self._run(crops)])

    def log_passes(self) -> None:
        log.debug("Backbone passes: %d", self.passes)


def load_detector(
    name: str, threads: int = 1, device: str = "auto", precision: str = "auto"
) -> Detector:
    return Detector(find_model(name, "detector"), threads, device, precision)


def load_classifier(
    name: str, threads: int = 1, device: str = "auto", precision: str = "auto"
) -> Classifier:
    return Classifier(find_model(name, "classifier"), threads, device, precision)


def load_backbone(
    name: str, threads: int = 1, device: str = "auto", precision: str = "auto"
) -> Backbone:
    return Backbone(find_model(name, "backbone"), threads, device, precision)


_limits, _limits_lock = ExitStack(), threading.Lock()
_limit_holders = 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limits OpenCV and the loaded BLAS libraries to one thread, and restores them afterwards.

    The cores are then free for our own threads, and sums round the same on any number of cores.
    The limits hold for the whole process, so of overlapping uses the last to end restores them.
    """
    global _limit_holders
    with _limits_lock:
        if not _limit_holders:
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            _limits.enter_context(threadpool_limits(1, "blas"))
            cv2.setNumThreads(1)
        _limit_holders += 1
    try:
        yield
    finally:
        with _limits_lock:
            _limit_holders -= 1
            if not _limit_holders:
                _limits.close()


def _padded(pixels: np.ndarray, side: int, value: int, share_before: float) -> np.ndarray:
    """Returns a picture padded to a square, and resized to `side`."""
    height, width = pixels.shape[:2]
    # A long picture is shrunk first, since its square could take gigabytes.
    if (factor := max(height, width) // (4 * side)) > 1 and height != width:
        pixels = resize(pixels, width // factor, height // factor)
    spare = max(pixels.shape[:2]) - np.array(pixels.shape[:2])
    if spare.any():
        before = (share_before * spare).astype(int)
        widths = [*zip(before, spare - before, strict=True), (0, 0)]
        pixels = np.pad(pixels, widths, constant_values=value)
    return resize(pixels, side, side)
