"""Reading answers, and shares with their uncertainty."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist

import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.names import unique_id_keys
from hideseek.io.sources import read_file
from hideseek.io.tables import MAX_TABLE_BYTES, Table, read_table, write_table

log = logging.getLogger(__name__)


def read_truth(path: str, columns: Sequence[str], keys: Sequence[str]) -> Table:
    return answers_for(keys, read_answers(path), "id", columns)


def read_answers(path: str) -> Table:
    return read_table(read_file(Path(path), MAX_TABLE_BYTES), path)


def answers_for(keys: Sequence[str], table: Table, id_column: str, columns: Sequence[str]) -> Table:
    """The rows for the given ids, indexed by their keys."""
    path = table.file
    lacking = [column for column in (id_column, *columns) if column not in table.header]
    if lacking:
        raise UserError(
            f"{path} has no column {listing(lacking)}. It needs id, {listing(columns)}."
        )
    cells = table.cells.set_axis(unique_id_keys(table.cells[id_column].tolist(), path))
    unanswered = [key for key in keys if key not in cells.index]
    if unanswered:
        raise UserError(f"{path} has no answer for {listing(unanswered)}. Is it for this data?")
    return Table(path, cells.loc[list(keys)], table.header)


def share(name: str, right: pd.Series, out_of: float = 1) -> dict[str, object]:
    """The share of true values, with its 95% Wilson interval."""
    if right.empty:
        return {"measure": name, "count": 0}
    # Written out, since importing scipy.stats would take longer than the rest of the job.
    mean, doubt = right.mean(), NormalDist().inv_cdf(0.975) ** 2 / len(right)
    centre = (mean + doubt / 2) / (1 + doubt)
    margin = (doubt * mean * (1 - mean) + doubt**2 / 4) ** 0.5 / (1 + doubt)
    value, low, high = (round(out_of * n, 4) for n in (mean, abs(centre - margin), centre + margin))
    return {"measure": name, "value": value, "low": low, "high": high, "count": len(right)}


def publish(what: str, scores: pd.DataFrame, truth_file: str, path: str) -> None:
    write_table(scores, path)
    shown = scores.to_string(index=False, na_rep="")
    log.info("%s, scored against %s, with 95%% intervals:\n%s", what, truth_file, shown)
