"""Kernel ridge regression with self-training, and a one-vs-rest SVM, on precomputed kernels.

Both score a row as `similarities @ coefficients + intercepts`, about 1 for its class and 0 for the
others. Both also return cross-validated scores for the first training rows.
"""

from typing import NamedTuple

import numpy as np
import scipy  # It loads its modules on first use, which spares the jobs that need none.

from hideseek.creatures.folds import assign_folds

# Features are whole numbers, so distances are exact and no answer depends on its batch.
KERNEL_WIDTH = 1e6
RIDGE = 0.03
PSEUDO_LABEL_RIDGE = 0.1  # Larger than RIDGE, because pseudo-labels may be wrong.
PSEUDO_LABEL_SHARPNESS = 25
SELF_TRAINING_ROUNDS = 10
SVM_C = 10


class Fitted(NamedTuple):
    coefficients: np.ndarray  # (rows, classes): the labelled rows, then the unlabelled ones.
    intercepts: np.ndarray  # (classes,)
    unlabelled_scores: np.ndarray  # (unlabelled, classes), each without its own pseudo-label.


def kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Returns the Gaussian similarity of all pairs, which is exactly 1 only for equal rows."""
    rows, columns = np.asarray(rows, float), np.asarray(columns, float)
    squares = rows @ columns.T
    squares *= -2
    squares += (rows**2).sum(axis=1)[:, None]
    squares += (columns**2).sum(axis=1)
    return np.exp(squares.astype(np.float32) / np.float32(-KERNEL_WIDTH))


def fit_ridge(
    similarities: np.ndarray, labels: np.ndarray, rounds: int
) -> tuple[Fitted, np.ndarray]:
    """Fits `rounds` copies of each image, and self-trains on the kernel matrix's remaining rows.

    Row `r * len(labels) + i` is a copy of image i. The second result, of shape (labelled rows,
    classes), scores each copy by a fit without any copy of its image, and without self-training.
    """
    targets = np.eye(labels.max() + 1, dtype=np.float32)[np.tile(labels, rounds)]
    known, intercepts = len(targets), np.zeros(targets.shape[1])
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
    return Fitted(coefficients, intercepts, scores), held_out


def fit_svm(similarities: np.ndarray, labels: np.ndarray, rounds: int) -> tuple[Fitted, np.ndarray]:
    """Like `fit_ridge`, but with no unlabelled rows, and with five-fold held-out scores."""
    folds, labels = np.tile(assign_folds(labels), rounds), np.tile(labels, rounds)
    held_out = np.zeros((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        coefficients, intercepts = _one_vs_rest(similarities, labels, np.flatnonzero(folds != fold))
        held_out[folds == fold] = similarities[folds == fold] @ coefficients + intercepts
    coefficients, intercepts = _one_vs_rest(similarities, labels, np.arange(len(labels)))
    return Fitted(coefficients, intercepts, held_out[:0]), held_out


def _one_vs_rest(
    similarities: np.ndarray, labels: np.ndarray, used: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.svm import SVC  # Importing it takes a second, and prediction does not need it.

    coefficients = np.zeros((len(labels), labels.max() + 1))
    intercepts = np.full(labels.max() + 1, -1.0)
    among_used = similarities[np.ix_(used, used)].astype(float)
    for label in np.unique(labels[used]):
        if not (is_member := labels[used] == label).all():
            svm = SVC(C=SVM_C, kernel="precomputed").fit(among_used, is_member)
            coefficients[used[svm.support_], label] = svm.dual_coef_[0]
            intercepts[label] = svm.intercept_[0]
    return coefficients / 2, (intercepts + 1) / 2  # The margins move from -1 and 1 to 0 and 1.


def _regularised_inverse(matrix: np.ndarray, ridge: float) -> np.ndarray:
    factor = scipy.linalg.cholesky(matrix + ridge * np.eye(len(matrix), dtype=np.float32))
    upper, _ = scipy.linalg.lapack.spotri(factor)  # A third of the work of a general inverse.
    return upper + np.triu(upper, 1).T
