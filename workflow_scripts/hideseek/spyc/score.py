"""Computes the official score, and its breakdown by name, point, size and species."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from hideseek.datasets.scoring import read_truth, share
from hideseek.datasets.values import match_labels
from hideseek.errors import UserError, listing
from hideseek.io.numbers import read_numbers
from hideseek.io.tables import Table
from hideseek.search.cast import Cast
from hideseek.search.geometry import nominal_side
from hideseek.spyc.scenes import TOLERANCE


def score_identity(
    agents: pd.Series, labels: Iterable[str], truth_file: str, cast: Cast
) -> pd.DataFrame:
    truth = read_truth(truth_file, ["agent"], [agents.index.tolist()])
    return pd.DataFrame([share("a", _is_right_name(agents, labels, truth, cast))])


def score_answers(answers: pd.DataFrame, truth_file: str, cast: Cast) -> pd.DataFrame:
    """Returns the rows of `score.csv`.

    `answers` has the agent, character, x, y and the picture's longer `side`, by mission key.
    """
    truth = read_truth(truth_file, ["agent", "x", "y"], [answers.index.tolist()])
    centres = pd.DataFrame({axis: read_numbers(truth, axis) for axis in ("x", "y")})
    unplaced = centres.index[centres.isna().any(axis="columns")]
    if len(unplaced):
        raise UserError(f"{truth_file} has no point for {listing(unplaced)}. Fill in x and y.")
    named = _is_right_name(answers["agent"], cast.characters, truth, cast)
    located = (answers[["x", "y"]] - centres).abs().le(TOLERANCE).all(axis="columns")

    # d is the chance of finding an animal once its name is right.
    found = located[named]
    sides = answers["side"].map(nominal_side)
    return pd.DataFrame(
        [
            _total(named, located),
            share("names, of 50", named, out_of=50),
            share("points, of 50", located, out_of=50),
            share("a", named),
            share("d", found),
            *(share(f"d, {side} px", group) for side, group in found.groupby(sides)),
            *(share(f"d, {name}", group) for name, group in found.groupby(answers["character"])),
        ]
    )


def _is_right_name(agents: pd.Series, labels: Iterable[str], truth: Table, cast: Cast) -> pd.Series:
    labels, true_agents = list(labels), truth.cells["agent"]
    # An agent may be spelled like a label, or be an alias of the label's character.
    by_character = {cast.character_called(label): label for label in labels}
    spelled = {*agents, *true_agents}
    meanings = {one: by_character.get(cast.character_called(one) or "") for one in spelled}
    meanings |= match_labels(spelled, labels)
    unknown = sorted({f"'{one}'" for one in true_agents if not meanings[one]})
    if unknown:
        raise UserError(
            f"{truth.file} has agents that are none of {listing(labels)}: "
            f"{listing(unknown)}. Correct them."
        )
    return agents.map(meanings) == true_agents.map(meanings)


def _total(named: pd.Series, located: pd.Series) -> dict[str, object]:
    """Returns the score, with a beta interval on each mission's 0, 50 or 100."""
    earned = (named.astype(int) + located.astype(int)) / 2
    mean = earned.mean()
    # An extra 0 and an extra 100 keep the variance above zero when all score alike.
    padded = np.append(earned, [0, 1])
    weight = padded.mean() * (1 - padded.mean()) / padded.var() * len(earned)
    low, high = betaincinv(weight * mean + 0.5, weight * (1 - mean) + 0.5, [0.025, 0.975])
    value, low, high = (round(100 * n, 3) for n in (mean, min(low, mean), max(high, mean)))
    return {"measure": "score", "value": value, "low": low, "high": high, "count": len(earned)}
