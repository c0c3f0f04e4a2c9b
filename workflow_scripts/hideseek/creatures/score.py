"""Accuracy, which is the official micro-F1 here, and which classes are taken for which."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hideseek.creatures.index import Index, label_key
from hideseek.creatures.layout import image_column, likeness
from hideseek.datasets.scoring import answers_for, read_answers, share
from hideseek.errors import UserError, listing
from hideseek.io.names import id_keys


def true_classes(truth_file: str, index: Index) -> np.ndarray:
    truth, form = read_answers(truth_file), index["form"]
    # Where ids are row numbers beside file names, the answers may go by either.
    column = image_column(truth, "id", None)
    listed = truth.cells.get(column, [])
    ids = max(form["table_ids"], form["images"], key=lambda names: likeness(names, listed))
    labels = answers_for(id_keys(ids), truth, column, ["label"]).cells["label"]
    numbers = {label_key(label): number for number, label in enumerate(index["classes"])}
    unknown = sorted({f"'{label}'" for label in labels if label_key(label) not in numbers})
    if unknown:
        raise UserError(
            f"{truth_file} has labels that no training image has: {listing(unknown)}. "
            f"Use these: {listing(index['classes'])}."
        )
    return np.array([numbers[label_key(label)] for label in labels])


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
