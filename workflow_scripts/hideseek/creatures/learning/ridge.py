"""Fits a kernel ridge regression onto the classes, which also learns from unlabelled rows."""

from typing import NamedTuple

import numpy as np
import scipy  # It loads its modules on first use, which spares the jobs that need none.

# Features are whole numbers, so distances are exact and no answer depends on its batch.
KERNEL_WIDTH = 1e6
RIDGE = 0.03
PSEUDO_LABEL_RIDGE = 0.1  # A guessed label is trusted less than a given one.
PSEUDO_LABEL_SHARPNESS = 25
ROUNDS = 10
FOLDS = 5
SHARPNESSES = np.geomspace(0.1, 200, 120)
USUAL_SHARPNESS = 10.0  # For when no image can be held out.


class Ridge(NamedTuple):
    weights: np.ndarray  # A row for each labelled example, then for each unlabelled one.
    unlabelled_scores: np.ndarray  # What each would score, had it not been learned from.


def kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Returns the Gaussian similarity of all pairs, which is exactly 1 only for equal rows."""
    rows, columns = rows.astype(float), columns.astype(float)
    squares = rows @ columns.T
    squares *= -2
    squares += (rows**2).sum(axis=1)[:, None]
    squares += (columns**2).sum(axis=1)
    return np.exp(squares.astype(np.float32) / np.float32(-KERNEL_WIDTH))


def fit_ridge(similarities: np.ndarray, targets: np.ndarray) -> Ridge:
    """Fits one-hot `targets` for the first rows of a kernel matrix, and self-trains on the rest."""
    known = len(targets)
    across, unknown = similarities[:known, known:], similarities[known:, known:]
    factor = scipy.linalg.cho_factor(
        similarities[:known, :known] + RIDGE * np.eye(known, dtype=np.float32)
    )
    weights = scipy.linalg.cho_solve(factor, targets)
    first = across.T @ weights
    if not len(first):
        return Ridge(weights, first)

    # As in a Gaussian process, pseudo-labels move the scores along the covariance that is left.
    explained = scipy.linalg.cho_solve(factor, across)
    left = unknown - across.T @ explained
    precision = scipy.linalg.inv(left + PSEUDO_LABEL_RIDGE * np.eye(len(left), dtype=np.float32))
    scores = first
    for _ in range(ROUNDS):
        guesses = scipy.special.softmax(PSEUDO_LABEL_SHARPNESS * scores, axis=1)
        extra = precision @ (guesses - first)
        # Each row is scored by the others alone, or it would only confirm its own guess.
        scores = guesses - extra / np.diag(precision)[:, None]
    return Ridge(np.vstack([weights - explained @ extra, extra]), scores)


def held_out_scores(similarities: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Returns each labelled row's scores from a fit without its fold. Fold -1 gets zeros."""
    scores = np.zeros_like(targets)
    for fold in np.unique(folds[folds >= 0]):
        held_out = np.flatnonzero(folds == fold)
        kept = np.delete(np.arange(len(similarities)), held_out)
        ridge = fit_ridge(similarities[np.ix_(kept, kept)], targets[folds != fold])
        scores[held_out] = similarities[np.ix_(held_out, kept)] @ ridge.weights
    return scores


def assign_folds(labels: np.ndarray) -> np.ndarray:
    """Spreads each class over the folds. A class's only image gets -1, and is never held out."""
    folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
    return np.where(np.bincount(labels)[labels] > 1, folds, -1)


def calibrate(scores: np.ndarray, targets: np.ndarray, images: int) -> tuple[float, np.ndarray]:
    """Returns the factor on held-out scores whose softmax fits best, and each row's log loss."""
    if not images:
        return USUAL_SHARPNESS, np.zeros(0)
    # A few images without an error are no proof that there will be none, so half an error is added.
    doubt = 0.5 / (images + 1)
    rivals = scipy.special.softmax(USUAL_SHARPNESS * scores - 1e3 * targets, axis=1)
    targets = (1 - doubt) * targets + doubt * rivals
    losses = -np.array(
        [
            (targets * scipy.special.log_softmax(factor * scores, axis=1)).sum(axis=1)
            for factor in SHARPNESSES
        ]
    )
    best = losses.sum(axis=1).argmin()
    return float(SHARPNESSES[best]), losses[best]
