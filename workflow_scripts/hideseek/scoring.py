"""Reading answers, and shares with their uncertainty."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest

from hideseek.errors import UserError, listing
from hideseek.names import unique_id_keys
from hideseek.tables import Table, read_table, write_table

log = logging.getLogger(__name__)


def read_truth(path: str, columns: Sequence[str], keys: Sequence[str]) -> Table:
    """The answers for the given ids, indexed by their keys."""
    table = read_table(Path(path).read_bytes(), path)
    lacking = [column for column in ("id", *columns) if column not in table.header]
    if lacking:
        raise UserError(
            f"{path} has no column {listing(lacking)}. It needs id, {listing(columns)}."
        )
    cells = table.cells.set_axis(unique_id_keys(table.cells["id"].tolist(), path))
    unanswered = [key for key in keys if key not in cells.index]
    if unanswered:
        raise UserError(f"{path} has no answer for {listing(unanswered)}. Is it for this data?")
    return Table(path, cells.loc[list(keys)], table.header)


def share(name: str, right: pd.Series, out_of: float = 1) -> dict[str, object]:
    """The share of true values, with its 95% Wilson interval."""
    if right.empty:
        return {"measure": name, "count": 0}
    low, high = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    value, low, high = (round(out_of * number, 4) for number in (right.mean(), low, high))
    return {"measure": name, "value": value, "low": low, "high": high, "count": len(right)}


def publish(what: str, scores: pd.DataFrame, truth_file: str, path: str) -> None:
    write_table(scores, path)
    shown = scores.to_string(index=False, na_rep="")
    log.info("%s, scored against %s, with 95%% intervals:\n%s", what, truth_file, shown)
