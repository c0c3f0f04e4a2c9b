"""Array functions that several packages share. They need only NumPy, which is quick to import."""

import numpy as np


def unit_vectors(vectors: np.ndarray, epsilon: float = 1e-9) -> np.ndarray:
    """Scales (..., D) vectors to length 1. Those much shorter than `epsilon` stay near zero."""
    squares = np.einsum("...i,...i->...", vectors, vectors)
    return vectors / np.sqrt(squares + epsilon**2)[..., None]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
