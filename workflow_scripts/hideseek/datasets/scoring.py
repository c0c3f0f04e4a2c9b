"""Reads the true answers, and computes accuracies with confidence intervals."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from hideseek.datasets.form import field_columns
from hideseek.datasets.ids import Namings, find_items, keys_of
from hideseek.errors import UserError, listing
from hideseek.io.sources import read_file
from hideseek.io.tables import MAX_TABLE_BYTES, Table, read_table, write_table

log = logging.getLogger(__name__)


def read_truth(path: str, fields: Sequence[str], namings: Namings) -> Table:
    """Reads the fields of the given items, in their order and indexed by the first naming."""
    table = read_table(read_file(Path(path), MAX_TABLE_BYTES), path, needs_header=False)
    id_column, names, items = find_items(table, namings)
    columns = field_columns(table, id_column, fields)
    if columns is None:
        raise UserError(
            f"{path} has the columns {listing(table.header.values())}. "
            f"It needs id, {listing(fields)}."
        )
    keys_of(table, id_column)
    rows = {item: row for row, item in enumerate(items)}
    if unanswered := [name for item, name in enumerate(names) if item not in rows]:
        raise UserError(f"{path} has no answer for {listing(unanswered)}. Is it for this data?")
    cells = table.cells[columns].iloc[[rows[item] for item in range(len(names))]]
    header = {field: table.header[column] for field, column in zip(fields, columns, strict=True)}
    return Table(path, cells.set_axis(list(namings[0])).set_axis(list(fields), axis=1), header)


def warn_of_chance(accuracy: float, labels: Sequence[object] | np.ndarray | pd.Series) -> None:
    """Warns if an accuracy is within two standard errors of the commonest label's share."""
    chance = pd.Series(labels).value_counts(normalize=True).max()
    if accuracy <= chance + 2 * (chance * (1 - chance) / len(labels)) ** 0.5:
        log.warning(
            "\nWARNING: THE MODEL IS NO BETTER THAN CHANCE. In cross-validation on the %d training "
            "rows it gets %.0f%% right, and always giving the commonest label gets %.0f%%. Check "
            "that the labels belong to their rows, and that the data was read as you meant it.\n",
            *(len(labels), 100 * accuracy, 100 * chance),
        )


def share(name: str, right: pd.Series, out_of: float = 1) -> dict[str, object]:
    """Returns a row of a score table: the share of True in `right`, with a 95% Wilson interval."""
    if right.empty:
        return {"measure": name, "count": 0}
    # Written out, since importing scipy.stats would take longer than the rest of the job.
    mean, z2_n = right.mean(), NormalDist().inv_cdf(0.975) ** 2 / len(right)
    centre = (mean + z2_n / 2) / (1 + z2_n)
    margin = (z2_n * mean * (1 - mean) + z2_n**2 / 4) ** 0.5 / (1 + z2_n)
    value, low, high = (round(out_of * n, 4) for n in (mean, abs(centre - margin), centre + margin))
    return {"measure": name, "value": value, "low": low, "high": high, "count": len(right)}


def publish(what: str, scores: pd.DataFrame, truth_file: str, path: str) -> None:
    """Writes the scores to `path`, and logs them."""
    write_table(scores, path)
    shown = scores.to_string(index=False, na_rep="")
    log.info("%s, scored against %s, with 95%% intervals:\n%s", what, truth_file, shown)
