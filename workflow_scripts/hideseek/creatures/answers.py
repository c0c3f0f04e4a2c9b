"""The submission and the table of probabilities beside it are made here."""

import numpy as np
import pandas as pd

from hideseek.creatures.index import Index
from hideseek.datasets.form import fill_form


def submission(probabilities: np.ndarray, index: Index) -> pd.DataFrame:
    form = index["form"]
    return fill_form(form, pd.DataFrame({"label": likeliest(probabilities, index)}, form["keys"]))


def probability_table(probabilities: np.ndarray, index: Index) -> pd.DataFrame:
    """The table has the columns id and label, then each class's probability."""
    named = pd.DataFrame({"id": index["form"]["ids"], "label": likeliest(probabilities, index)})
    by_class = pd.DataFrame(probabilities.round(6), columns=index["classes"])
    return pd.concat([named, by_class], axis="columns")


def likeliest(probabilities: np.ndarray, index: Index) -> list[str]:
    return [index["classes"][number] for number in probabilities.argmax(axis=1)]
