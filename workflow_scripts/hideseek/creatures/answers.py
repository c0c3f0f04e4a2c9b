"""The submission, and the table of probabilities beside it."""

import numpy as np
import pandas as pd

from hideseek.creatures.index import Index


def submission(probabilities: np.ndarray, index: Index) -> pd.DataFrame:
    form = index["form"]
    filled = pd.DataFrame(form["rows"])
    filled[form["label_place"]] = likeliest(probabilities, index)
    return filled.set_axis(form["header"], axis="columns")


def probability_table(probabilities: np.ndarray, index: Index) -> pd.DataFrame:
    """The columns id and label, then each class's probability."""
    named = pd.DataFrame({"id": index["form"]["ids"], "label": likeliest(probabilities, index)})
    by_class = pd.DataFrame(probabilities.round(6), columns=index["classes"])
    return pd.concat([named, by_class], axis="columns")


def likeliest(probabilities: np.ndarray, index: Index) -> list[str]:
    return [index["classes"][number] for number in probabilities.argmax(axis=1)]
