"""The best recipe's answers: those with the highest expected score, and that score."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from hideseek.search.geometry import BOX, centres
from hideseek.spyc.fusion.garment_heads import relearn_worn
from hideseek.spyc.fusion.vote import Vote

TABLE_FLOOR = 1e-4  # No table is so sure that the picture may not overrule it.
TOLERANCE = 100  # A point is right within this many pixels of the agent's centre, along each axis.
DRAWS = 400


class Decision(NamedTuple):
    answers: pd.DataFrame  # As the editorial's, and whether each point is on a confirmed animal.
    votes: pd.DataFrame  # Each label's probability before and after the vote.
    estimate: pd.DataFrame


def decide(
    sightings: pd.DataFrame,
    sprites: pd.DataFrame,
    probabilities: pd.DataFrame,
    prior: pd.Series,
    characters: Mapping[str, str],
) -> Decision:
    """`probabilities` and `prior` are the table model's, by label."""
    labels = {character: label for label, character in characters.items()}
    sightings = sightings[sightings["character"].isin(labels)]
    # In one order however the pictures were sharded, since sums depend on it in the last digit.
    sightings = sightings.sort_values("mission", kind="stable", ignore_index=True)
    before = probabilities.loc[sightings["mission"].unique()]
    table = before.rename(columns=characters).clip(lower=TABLE_FLOOR)
    prior = prior.rename(characters)
    first = Vote(table, prior, sightings, sprites)
    worn = relearn_worn(sightings, first.chances(first.fitted)[1], first.scales)
    vote = Vote(table, prior, sightings.assign(worn=worn), sprites)
    after, is_agent = vote.chances(vote.fitted)

    # The two halves of the score are earned apart, so each is maximised by itself.
    named = after.argmax(axis=1)
    points = centres(sightings[BOX].to_numpy())
    aimed = np.array(
        [
            rows[_best_aim(points[rows], is_agent[rows])]
            for rows in sightings.groupby("mission").indices.values()
        ]
    )
    is_hit = _within_reach(points, points[aimed][vote.missions])
    # A crop that the classifier rejects may be the best there is, but nothing is expected of it.
    is_hit &= ((sightings["sureness"] > 0) | (sightings["glimpse"] > 0)).to_numpy()
    answers = pd.DataFrame(
        {
            "agent": before.columns[named],
            "character": table.columns[named],
            "x": points[aimed, 0].astype(int),
            "y": points[aimed, 1].astype(int),
            "chance": np.bincount(vote.missions, is_agent * is_hit),
            "is_confirmed": sightings["sureness"].to_numpy()[aimed] >= 1,
            "side": sightings[["width", "height"]].max(axis=1).to_numpy()[aimed],
        },
        index=before.index,
    )
    after_by_label = pd.DataFrame(after, before.index, before.columns)
    votes = pd.concat([before.add_prefix("before_"), after_by_label.add_prefix("after_")], axis=1)
    return Decision(answers, votes.round(6), _estimate(vote, named, is_hit))


def _within_reach(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """With half the tolerance to spare, since neither is exactly its animal's centre."""
    return np.abs(points - others).max(axis=-1) <= TOLERANCE / 2


def _best_aim(points: np.ndarray, chances: np.ndarray) -> int:
    """One animal may be a sighting of two characters, and then one point earns both chances."""
    earned = _within_reach(points[:, None], points) @ chances
    return int(np.lexsort([chances, earned.round(12)])[-1])


def _estimate(vote: Vote, named: np.ndarray, is_hit: np.ndarray) -> pd.DataFrame:
    """Plays the missions many times over, under other plausible fits of the vote."""
    random = np.random.default_rng(0)
    plays = []
    for numbers in vote.other_fits(DRAWS, random):
        characters, sightings = vote.chances(numbers)
        name = characters[np.arange(len(named)), named]
        point = np.bincount(vote.missions, sightings * is_hit)
        # One draw for both halves, since a wrong name mostly costs the point as well.
        luck = random.random(len(named))
        names, points = 50 * np.mean(luck < name), 50 * np.mean(luck < point)
        plays.append({"score": names + points, "names, of 50": names, "points, of 50": points})
    scores = pd.DataFrame(plays)
    summary = {
        "value": scores.mean(),
        "low": scores.quantile(0.025),
        "high": scores.quantile(0.975),
    }
    return pd.DataFrame(summary).round(1).rename_axis("measure").reset_index()


def describe(answers: pd.DataFrame, estimate: pd.DataFrame) -> str:
    value, low, high = estimate.set_index("measure").loc["score"]
    return (
        f"{answers['is_confirmed'].sum()} of {len(answers)} points are on a confirmed animal.\n"
        f"Estimated score, without answers: {value} (95% interval {low} to {high}). It trusts the "
        "table model's probabilities, and cannot see a point that is on the right animal but more "
        f"than {TOLERANCE} px from its centre."
    )
