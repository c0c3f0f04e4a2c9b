"""The best recipe's answers: those with the highest expected score, and that score."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from hideseek.datasets.scoring import share
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.spyc.candidates import SAME_FIGURE_IOS, candidate_rows
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.model import fit_fusion
from hideseek.spyc.fusion.posterior import posterior
from hideseek.spyc.scenes import TOLERANCE


class Decision(NamedTuple):
    answers: pd.DataFrame  # As the editorial's.
    votes: pd.DataFrame  # Each label's probability from the table, and with the picture.
    estimate: pd.DataFrame
    recall: pd.DataFrame  # The estimated share of agents found.
    # A row for each figure and character. `probability` is that of being this character fully
    # dressed, by the picture alone. `posterior` is that of being the agent, with the table.
    # `normalised_score` is the classifier's, or NaN.
    candidates: pd.DataFrame

    def figures(self) -> pd.DataFrame:
        """Returns each figure as its likeliest character, and the likeliest agent as that too."""
        rows = self.candidates
        likeliest = rows.groupby(["mission", *geometry.BOX])["probability"].idxmax()
        return rows.loc[np.union1d(likeliest, rows.groupby("mission")["posterior"].idxmax())]


def decide(inputs: Inputs) -> Decision:
    missions, before, labels = inputs.missions, inputs.table, inputs.characters
    model, merged = fit_fusion(inputs)
    boxes = model.probabilities(merged)
    now = posterior(missions, boxes, model.rates)
    scenes = inputs.split(merged.with_data(agent=now.agent, dressed=boxes.dressed))

    after = pd.DataFrame(missions.sum(now.agent) + now.missed, before.index, inputs.cast)
    after = after[[labels[label] for label in before]].set_axis(before.columns, axis="columns")
    # The two halves of the score are earned separately, so each is maximised by itself.
    points = [_best_point(found) for found in scenes.values()]
    answers = pd.DataFrame(points, before.index, ["x", "y", "probability"]).assign(
        agent=after.idxmax(axis="columns"),
        character=after.idxmax(axis="columns").map(labels),
        side=[found.picture_size.max() for found in scenes.values()],
    )
    found_by = {"scout alone": merged.origins == "scout", "with closer looks": True}
    recall = {how: missions.sum(now.agent.sum(axis=1) * rows) for how, rows in found_by.items()}
    return Decision(
        answers,
        pd.concat([before.add_prefix("before_"), after.add_prefix("after_")], axis=1).round(6),
        _estimate(after.max(axis="columns").to_numpy(), answers["probability"].to_numpy()),
        _by_group(pd.DataFrame(recall, answers.index).clip(0, 1), answers),
        pd.concat(
            [_candidates(*scene, inputs.cast) for scene in scenes.items()], ignore_index=True
        ),
    )


def describe(inputs: Inputs, estimate: pd.DataFrame) -> str:
    value, low, high = estimate.set_index("measure").loc["score"]
    looks = inputs.missions.looks
    return (
        f"Of {len(looks)} scenes, {np.sum(looks > 0)} got a closer look, and {np.sum(looks > 1)} "
        "more than one.\n"
        f"Estimated score, without answers: {value} (95% interval {low} to {high}). It assumes "
        "that the table model is calibrated, and that a point on the right animal is within "
        f"{TOLERANCE} px of its centre."
    )


def _best_row(found: Detections) -> tuple[int, float]:
    """Sums the probabilities of boxes whose centres are close. Returns the best box and its sum."""
    points, probabilities = found.centres, found.data["agent"].sum(axis=1)
    # Only half the tolerance, since neither point is exactly its figure's centre.
    is_near = np.abs(points[:, None] - points).max(axis=-1) <= TOLERANCE / 2
    best = (probabilities * is_near[(is_near @ probabilities).argmax()]).argmax()
    return int(best), min(1, is_near[best] @ probabilities)


def _best_point(found: Detections) -> tuple[int, int, float]:
    row, probability = _best_row(found)
    return int(found.centres[row, 0]), int(found.centres[row, 1]), probability


def _candidates(mission: str, found: Detections, characters: list[str]) -> pd.DataFrame:
    """Keeps one box of each figure, and of the chosen figure the chosen box."""
    ranks = found.data["dressed"].max(axis=1)
    ranks[_best_row(found)[0]] = np.inf
    found = found[geometry.nms(found.boxes, ranks, SAME_FIGURE_IOS, len(found), geometry.ios)]
    dressed, agent, scores = (found.data[name] for name in ("dressed", "agent", "scores"))
    columns = {"probability": dressed, "posterior": agent, "normalised_score": scores}
    return candidate_rows(mission, found, characters, **columns)


def _by_group(recall: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Averages over all missions, by character and by picture size."""
    sides = answers["side"].map(geometry.nominal_side)
    groups = [("all", recall), *recall.groupby(answers["character"])]
    groups += [(f"{side} px", own) for side, own in recall.groupby(sides)]
    return pd.DataFrame([share(f"{name}, {how}", own[how]) for name, own in groups for how in own])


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
