"""Scores answers by accuracy, which equals the official micro-F1 here."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hideseek.creatures.index import ImageIndex
from hideseek.datasets.scoring import read_truth, share
from hideseek.datasets.values import match_labels
from hideseek.errors import UserError, listing


def true_classes(truth_file: str, index: ImageIndex) -> np.ndarray:
    """Returns the number of each test image's true class, in the order of the form's rows."""
    labels = read_truth(truth_file, ["label"], index["namings"]).cells["label"]
    classes = match_labels(labels, index["classes"])
    unknown = sorted({f"'{label}'" for label in labels if label not in classes})
    if unknown:
        raise UserError(
            f"{truth_file} has labels that no training image has: {listing(unknown)}. "
            f"Use these: {listing(index['classes'])}."
        )
    return np.array([index["classes"].index(classes[label]) for label in labels])


def score_answers(answers: np.ndarray, truth: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    right = pd.Series(answers == truth)
    by_class = (share(f"accuracy, {name}", right[truth == i]) for i, name in enumerate(classes))
    return pd.DataFrame([share("accuracy", right), *by_class])


def score_models(answers: Mapping[str, np.ndarray], truth: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        [share(model, pd.Series(given == truth)) for model, given in answers.items()]
    )


def confusions(
    answers: Mapping[str, np.ndarray], truth: np.ndarray, classes: Sequence[str]
) -> pd.DataFrame:
    rows = [
        (model, name, classes[answer], count)
        for model, given in answers.items()
        for number, name in enumerate(classes)
        for answer, count in enumerate(np.bincount(given[truth == number], minlength=len(classes)))
    ]
    return pd.DataFrame(rows, columns=["model", "truth", "answer", "count"])
