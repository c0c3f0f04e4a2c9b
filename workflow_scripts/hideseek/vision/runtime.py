"""Running converted models. A model is loaded only when it first has work to do."""

from functools import cached_property

import cv2
import numpy as np
import onnx.parser
import onnxruntime
from scipy.special import expit

from hideseek.pixels import resize
from hideseek.vision.cards import Fit, ModelCard, Precision

ON_CPU = ["CPUExecutionProvider"]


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


def int8_overflows() -> bool:
    """Whether this CPU's usual int8 product saturates, as on AVX2 without VNNI."""
    probe = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 20]>
        probe (uint8[4,64] a, int8[64,4] b) => (int32[4,4] c) { c = MatMulInteger(a, b) }
    """)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options, providers=ON_CPU)
    largest = {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 4), 127, np.int8)}
    return bool((session.run(None, largest)[0] != 64 * 255 * 127).any())


class Runtime:
    def __init__(self, card: ModelCard, precision: Precision, threads: int) -> None:
        self.card, self.precision, self.threads = card, precision, threads
        self.passes = 0
        cv2.setNumThreads(threads)

    @property
    def key(self) -> str:
        return f"{self.card.key} {self.precision}"

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.log_severity_level = 3
        if self.precision == "int8" and int8_overflows():
            # Exact instructions in their place. With VNNI they would only be slower.
            options.add_session_config_entry("session.x64quantprecision", "1")
        # Two models take turns, so idle threads must give their cores back.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        graph = self.card.graph(self.precision)
        return onnxruntime.InferenceSession(graph, options, providers=ON_CPU)

    def _run(self, pixels: np.ndarray, **inputs: np.ndarray) -> list[np.ndarray]:
        self.passes += 1
        square = fit_square(pixels, self.card.side, self.card.fit)
        return self._session.run(None, {"pixels": square, **inputs})


class Detector(Runtime):
    def detect(self, pixels: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A box for each patch, in the pixels given and not clipped, and its best query's score."""
        logits, boxes = self._run(pixels, queries=queries)
        height, width = pixels.shape[:2]
        extent = [max(width, height)] * 2 if self.card.fit == "pad" else [width, height]
        centre, size = boxes[:, :2] * extent, boxes[:, 2:] * extent
        return np.hstack([centre - size / 2, centre + size / 2]), expit(logits.max(axis=1))


class Classifier(Runtime):
    def embed(self, pixels: np.ndarray) -> np.ndarray:
        return self._run(pixels)[0]
