"""Running converted models. A model is loaded only when it first has work to do."""

from functools import cached_property

import cv2
import numpy as np
import onnxruntime
from scipy.special import expit

from hideseek.vision.cards import ModelCard, Precision
from hideseek.vision.pixels import fit_square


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
        # Without VNNI the usual int8 instructions overflow. This picks exact ones there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        # Two models take turns, so idle threads must give their cores back.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        graph = self.card.graph(self.precision)
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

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
