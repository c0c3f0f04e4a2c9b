"""Kernel ridge regression on one-hot labels, with leave-one-out scores and self-training."""

from typing import NamedTuple

import numpy as np
import scipy  # Its submodules load on first use, which saves time in jobs that need none.

# Features are whole numbers, so distances are exact and no answer depends on its batch.
KERNEL_WIDTH = 1e6
RIDGE = 0.03
PSEUDO_LABEL_RIDGE = 0.1  # Larger than RIDGE, because pseudo-labels may be wrong.
PSEUDO_LABEL_SHARPNESS = 25
SELF_TRAINING_ROUNDS = 10


class Ridge(NamedTuple):
    coefficients: np.ndarray  # (rows, classes): the labelled rows, then the unlabelled ones.
    unlabelled_scores: np.ndarray  # (unlabelled, classes), each without its own pseudo-label.
    held_out_scores: np.ndarray  # (labelled, classes), each without any copy of its image.


def kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Returns the Gaussian kernel (rows, columns), which is exactly 1 only for equal features."""
    rows, columns = np.asarray(rows, float), np.asarray(columns, float)
    squares = rows @ columns.T
    squares *= -2
    squares += (rows**2).sum(axis=1)[:, None]
    squares += (columns**2).sum(axis=1)
    return np.exp(squares.astype(np.float32) / np.float32(-KERNEL_WIDTH))


def fit_ridge(similarities: np.ndarray, labels: np.ndarray, rounds: int) -> Ridge:
    """Fits `rounds` copies of each image, and self-trains on the kernel matrix's remaining rows.

    Row `r * len(labels) + i` of `similarities` (rows, rows) is a copy of image i.
    """
    targets = np.eye(labels.max() + 1, dtype=np.float32)[np.tile(labels, rounds)]
    known = len(targets)
    inverse = _regularised_inverse(similarities[:known, :known], RIDGE)
    coefficients = inverse @ targets

    # Leave-one-group-out residuals follow from the inverse's diagonal blocks, without refitting.
    groups = np.arange(known).reshape(rounds, -1).T
    held_out = targets.copy()
    blocks = inverse[groups[:, :, None], groups[:, None, :]]
    held_out[groups] -= np.linalg.solve(blocks, coefficients[groups])

    across, unknown = similarities[:known, known:], similarities[known:, known:]
    scores = first = across.T @ coefficients
    if len(first):
        # As in a Gaussian process, pseudo-labels move the scores along the posterior covariance.
        explained = inverse @ across
        precision = _regularised_inverse(unknown - across.T @ explained, PSEUDO_LABEL_RIDGE)
        for _ in range(SELF_TRAINING_ROUNDS):
            pseudo_labels = scipy.special.softmax(PSEUDO_LABEL_SHARPNESS * scores, axis=1)
            extra = precision @ (pseudo_labels - first)
            # Leave-one-out scores: otherwise each row would only confirm its own pseudo-label.
            scores = pseudo_labels - extra / np.diag(precision)[:, None]
        coefficients = np.vstack([coefficients - explained @ extra, extra])
    return Ridge(coefficients, scores, held_out)


def _regularised_inverse(matrix: np.ndarray, ridge: float) -> np.ndarray:
    factor = scipy.linalg.cholesky(matrix + ridge * np.eye(len(matrix), dtype=np.float32))
    upper, _ = scipy.linalg.lapack.spotri(factor)  # A third of the work of a general inverse.
    return upper + np.triu(upper, 1).T
