"""Turns a table's text columns into features: numbers on one scale, categories in one spelling."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from hideseek.datasets.labels import FEW_VALUES, is_missing, label_key, match_labels, spell_classes
from hideseek.errors import UserError, listing
from hideseek.io.numbers import Scale, is_blank, is_number, read_numbers, scale_of
from hideseek.io.tables import Table


@dataclass(frozen=True)
class FeatureReader:
    numeric: dict[str, Scale]
    categorical: dict[str, dict[str, str]]  # For each column, from each spelling to its category.

    def read(self, table: Table) -> pd.DataFrame:
        """Returns float and categorical columns. A category that training lacks becomes NaN."""
        if lacking := [c for c in [*self.numeric, *self.categorical] if c not in table.header]:
            raise UserError(f"{table.file} has no column {listing(lacking)}. Add it.")
        columns = {c: read_numbers(table, c, scale) for c, scale in self.numeric.items()}
        for column, categories in self.categorical.items():
            cells = table.cells[column]
            spellings = match_labels(cells.tolist(), categories)
            known = cells.map({cell: categories[one] for cell, one in spellings.items()})
            columns[column] = known.astype(pd.CategoricalDtype(sorted(set(categories.values()))))
        return pd.DataFrame(columns, table.cells.index)


def learn_features(
    train: Table, columns: Sequence[str], categorical: Collection[str] = ()
) -> FeatureReader:
    """The columns in `categorical` hold categories, whatever they look like."""
    features = FeatureReader({}, {})
    for column in columns:
        kind = "category" if column in categorical else kind_of(train.cells[column])
        if kind == "number":
            features.numeric[column] = scale_of(train, column)
        elif kind == "category":
            features.categorical[column] = _categories(train.cells[column])
    return features


def kind_of(cells: pd.Series) -> str | None:
    """Returns 'number' or 'category', or None for text that hardly repeats, like a remark."""
    filled = cells[~is_blank(cells)]
    repeats = cells.nunique() <= len(cells) / 2
    # Floors 1, 2, 3 and 'roof' are categories. A typo or mixed units are reported when read.
    is_coded = (
        repeats and filled.nunique() <= FEW_VALUES and filled[~is_number(filled)].duplicated().any()
    )
    if not is_coded and is_number(filled, max_units=2).sum() > len(filled) / 2:
        return "number"
    return "category" if repeats and len(filled) else None


def _categories(cells: pd.Series) -> dict[str, str]:
    """Maps each spelling to its category, named by its folded key where that is unique."""
    classes, _ = spell_classes(cells[~is_missing(cells)].tolist())
    sharing = Counter(map(label_key, set(classes.values())))
    return {
        cell: usual if sharing[label_key(usual)] > 1 else label_key(usual)
        for cell, usual in classes.items()
    }
