"""Raw columns become features: numbers on one scale, and categories in one spelling.

For a DataFrame, as for a file:

    table = table_of(frame, "the training table")
    features = learn_features(table, list(table.header))
    features.read(table), features.read(table_of(other_frame, "the test table"))
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from hideseek.datasets.labels import is_gap, label_key, match_labels, spell_classes
from hideseek.errors import UserError, listing
from hideseek.io.numbers import Scale, is_blank, is_number, read_numbers, scale_of
from hideseek.io.tables import Table

FEW_VALUES = 30


@dataclass(frozen=True)
class Features:
    numeric: dict[str, Scale]
    categorical: dict[str, dict[str, str]]  # For each column, from each spelling to its category.

    def read(self, table: Table) -> pd.DataFrame:
        """A category that training never saw counts as a gap."""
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
) -> Features:
    """The columns in `categorical` hold categories, whatever they look like."""
    features = Features({}, {})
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
    odd = filled[~is_number(filled)]
    repeats = cells.nunique() <= len(cells) / 2
    # A few floors and the roof are categories. A lone odd cell is a slip, to be reported.
    is_coded = repeats and filled.nunique() <= FEW_VALUES and odd.duplicated().any()
    if len(odd) < len(filled) / 2 and not is_coded:
        return "number"
    return "category" if repeats and len(filled) else None


def _categories(cells: pd.Series) -> dict[str, str]:
    """Names each category by its key where that is its own, so that its spelling has no effect."""
    classes, _ = spell_classes(cells[~is_gap(cells)].tolist())
    sharing = Counter(map(label_key, set(classes.values())))
    return {
        cell: usual if sharing[label_key(usual)] > 1 else label_key(usual)
        for cell, usual in classes.items()
    }
