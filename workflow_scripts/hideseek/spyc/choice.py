"""The editorial's answer: the table names the agent, and its likeliest crop gives the point."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from hideseek.errors import UserError
from hideseek.io.files import read_json
from hideseek.search.geometry import BOX, centres


def require_all_pictures(problem_files: Iterable[str]) -> None:
    problems = []
    for file in problem_files:
        if found := read_json(file):
            problems += found
            # So that the shard is tried again even if no file changes: the cause may be passing.
            Path(file).unlink()
    if problems:
        raise UserError(
            "No submission was written, because these pictures could not be searched. The others "
            "are done and cached. Mend these and run again.\n  " + "\n  ".join(sorted(problems))
        )


def choose_answers(
    shards: Iterable[pd.DataFrame], agents: pd.Series, characters: Mapping[str, str]
) -> pd.DataFrame:
    """By mission key: agent, character, x, y, chance, and the picture's longer side."""
    wanted = agents.map(characters)
    best = pd.concat(_best_of(candidates, wanted) for candidates in shards if len(candidates))
    points = centres(best[BOX].to_numpy()).astype(int)
    return best[["character", "chance"]].assign(
        agent=agents, x=points[:, 0], y=points[:, 1], side=best[["width", "height"]].max(axis=1)
    )


def _best_of(candidates: pd.DataFrame, wanted: pd.Series) -> pd.DataFrame:
    named = candidates[candidates["character"] == candidates["mission"].map(wanted)]
    return named.loc[named.groupby("mission")["chance"].idxmax()].set_index("mission")
