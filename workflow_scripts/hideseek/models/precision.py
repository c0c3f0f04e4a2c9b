"""Checks a model's fast precision against fp32, once for each kind of machine."""

import logging
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.models.specs import ModelSpec, Precision, user_cache

log = logging.getLogger(__name__)

# An engine returns a model's outputs for each picture.
Engine = Callable[[Sequence[np.ndarray]], list[list[np.ndarray]]]

# One sample picture for each word. Without a word, abstract drawings have nearly equal embeddings.
SAMPLE_WORDS = {"detector": ["fox"], "classifier": ["fox", "bus", "cake", "shoe", "rain", "king"]}
# The limit on `relative_error`. docs/runtime.md has the models' errors.
MAX_ERROR = 0.2


def choose_precision(
    spec: ModelSpec, fast: Precision, machine: list[str], engine: Callable[[Precision], Engine]
) -> Precision:
    """Returns `fast` if the embeddings of fixed samples are close to those in fp32."""
    if spec.role == "backbone":
        return fast  # The heads are fitted on its rounded features.

    def measure() -> Arrays:
        pictures = [_sample(spec.side, *one) for one in enumerate(SAMPLE_WORDS[spec.role])]
        rounded, exact = (
            np.vstack([outputs[0] for outputs in engine(one)(pictures)]) for one in (fast, "fp32")
        )
        return {"error": np.array(relative_error(rounded, exact))}

    cache = Cache(user_cache(), "precision", spec.key)
    error = cache.get(digest(fast, machine, code_digest(__file__)), measure)["error"]
    log.debug("The %s's relative error in %s is %.2f.", spec.role, fast, error)
    return fast if error <= MAX_ERROR else "fp32"


def relative_error(rounded: np.ndarray, exact: np.ndarray) -> float:
    """Returns the error of (N, D) embeddings, relative to their spread about the mean."""
    spread = float(np.linalg.norm(exact - exact.mean(axis=0)))
    return float(np.linalg.norm(rounded - exact) / max(spread, 1e-9))


def _sample(side: int, seed: int, word: str) -> np.ndarray:
    """Draws ellipses and a word on a noisy gradient. It is square, so that no model pads it."""
    random = np.random.default_rng(seed)
    gradient = cv2.resize(random.uniform(0, 255, (3, 3, 3)), (side, side))
    pixels = random.normal(gradient, 8).clip(0, 255).astype(np.uint8)
    for _ in range(40 // (1 + seed)):
        axes = side * np.exp(random.uniform(-3.5, -1.2) + random.uniform(-0.7, 0.7, 2))
        ellipse = random.uniform(0, side, 2).tolist(), axes.tolist(), random.uniform(0, 180)
        cv2.ellipse(pixels, ellipse, random.integers(256, size=3).tolist(), cv2.FILLED)
        cv2.ellipse(pixels, ellipse, (0, 0, 0), 1, cv2.LINE_AA)
    font = cv2.FONT_HERSHEY_SIMPLEX, side / 128
    cv2.putText(pixels, word, (side // 5, side // 2), *font, (255, 255, 255), 1 + side // 64)
    return pixels
