"""The folds on which the prototypes and the classifiers are compared."""

import numpy as np

FOLDS = 5


def assign_folds(labels: np.ndarray) -> np.ndarray:
    """Returns each image's fold, with every class spread over the folds."""
    return np.argsort(np.argsort(labels, kind="stable")) % FOLDS
