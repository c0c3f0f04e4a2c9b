"""The best recipe's answers: those with the highest expected score, and that score."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from hideseek.datasets.scoring import share
from hideseek.search import geometry
from hideseek.spyc.editorial import candidate_rows
from hideseek.spyc.fusion.evidence import Evidence
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.posterior import Posterior
from hideseek.spyc.tolerance import TOLERANCE


class Decision(NamedTuple):
    answers: pd.DataFrame  # As the editorial's.
    votes: pd.DataFrame  # Each label's probability before and after the vote.
    estimate: pd.DataFrame


def decide(inputs: Inputs, posteriors: list[Posterior]) -> Decision:
    evidence, before, labels = inputs.evidence, inputs.probabilities, inputs.characters
    columns = [inputs.scorer.characters.index(labels[label]) for label in before]
    after = pd.DataFrame(
        [one.characters[columns] for one in posteriors], before.index, before.columns
    )
    # The two halves of the score are earned apart, so each is maximised by itself.
    aims = [_best_aim(seen, one) for seen, one in zip(evidence.values(), posteriors, strict=True)]
    answers = pd.DataFrame(aims, before.index, ["x", "y", "probability"]).assign(
        agent=after.idxmax(axis="columns"),
        character=after.idxmax(axis="columns").map(labels),
        side=[seen.guesses.picture_size.max() for seen in evidence.values()],
    )
    votes = pd.concat([before.add_prefix("before_"), after.add_prefix("after_")], axis=1)
    estimate = _estimate(after.max(axis="columns").to_numpy(), answers["probability"].to_numpy())
    return Decision(answers, votes.round(6), estimate)


def candidates(inputs: Inputs, posteriors: list[Posterior]) -> pd.DataFrame:
    """Returns each guess as the character that it likeliest is, for the review page.

    `probability` is that of being this character fully dressed. `normalised_score` is the
    classifier's, or NaN where it was not asked.
    """
    tables = []
    for (mission, seen), now in zip(inputs.evidence.items(), posteriors, strict=True):
        dressed = (now.guesses / now.if_dressed.clip(min=1e-300)).T.ravel()
        scores = inputs.calibration.scores(inputs.scorer, seen.crops).T.ravel()
        rows = candidate_rows(mission, seen.guesses, dressed, inputs.scorer.characters)
        by_box = dressed.reshape(-1, len(seen.guesses))
        is_shown = (by_box == by_box.max(axis=0)) | (now.guesses == now.guesses.max()).T
        tables.append(rows.assign(probability=dressed, normalised_score=scores)[is_shown.ravel()])
    return pd.concat(tables, ignore_index=True)


def scout_report(
    evidence: Mapping[str, Evidence], posteriors: list[Posterior], answers: pd.DataFrame
) -> pd.DataFrame:
    """Estimates the share of agents found: in all, by character and by picture size."""
    found = pd.DataFrame(
        [
            (one.guesses[seen.guesses.origins == "scout"].sum(), one.guesses.sum())
            for seen, one in zip(evidence.values(), posteriors, strict=True)
        ],
        answers.index,
        ["scout alone", "with closer looks"],
    ).clip(0, 1)
    sides = answers["side"].map(geometry.nominal_side)
    groups = [("all", found), *found.groupby(answers["character"])]
    groups += [(f"{side} px", own) for side, own in found.groupby(sides)]
    return pd.DataFrame([share(f"{name}, {how}", own[how]) for name, own in groups for how in own])


def describe(evidence: Mapping[str, Evidence], estimate: pd.DataFrame) -> str:
    value, low, high = estimate.set_index("measure").loc["score"]
    depths = np.array([seen.depth for seen in evidence.values()])
    return (
        f"Of {len(depths)} scenes, {np.sum(depths > 0)} got a closer scan, and "
        f"{np.sum(depths > 1)} the detector too.\n"
        f"Estimated score, without answers: {value} (95% interval {low} to {high}). It trusts the "
        "table model's probabilities, and cannot see a point that is on the right animal but more "
        f"than {TOLERANCE} px from its centre."
    )


def _best_aim(seen: Evidence, now: Posterior) -> tuple[int, int, float]:
    """Returns a point and its probability. Guesses on one figure earn each other's too."""
    points, probabilities = seen.guesses.centres, now.guesses.sum(axis=1)
    # Half the tolerance is kept to spare, since neither point is exactly its figure's centre.
    is_near = np.abs(points[:, None] - points).max(axis=-1) <= TOLERANCE / 2
    best = (probabilities * is_near[(is_near @ probabilities).argmax()]).argmax()
    return int(points[best, 0]), int(points[best, 1]), min(1, is_near[best] @ probabilities)


def _estimate(names: np.ndarray, points: np.ndarray) -> pd.DataFrame:
    """Takes each mission's probabilities of a right name and of a right point."""
    rows = []
    halves = {"score": [names, points], "names, of 50": [names], "points, of 50": [points]}
    for measure, own in halves.items():
        # A wrong name mostly costs the point as well, so the halves' deviations add up.
        deviations = 50 * sum(np.sqrt((half * (1 - half)).clip(min=0)) for half in own)
        value, error = 50 * np.sum(own) / len(names), np.linalg.norm(deviations) / len(names)
        margin = NormalDist().inv_cdf(0.975) * error
        rows.append((measure, value, max(0, value - margin), min(50 * len(own), value + margin)))
    return pd.DataFrame(rows, columns=["measure", "value", "low", "high"]).round(1)
