"""Collects what the review page and the report show of each mission, for either recipe."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np
import pandas as pd

from hideseek.scout.calibration import CONFIRMED, REJECTED
from hideseek.search.geometry import BOX, centres, ios, nms
from hideseek.spyc.fusion.inputs import TABLE_FLOOR
from hideseek.spyc.index import MissionIndex
from hideseek.spyc.scenes import TOLERANCE, Scene

MAX_CROPS = 7
MAX_CROPS_OF_THE_AGENT = 2  # Among the runners-up. Every other character gets one.
MAX_IOS = 0.4  # Boxes that overlap more, as a head and its body do, are of one figure.


class Crop(TypedDict):
    agent: str
    box: list[int]
    x: int
    y: int
    note: str


class Mission(TypedDict):
    key: str
    id: str
    position: int  # Among all the missions, in a trial too.
    file: str
    digest: str
    width: int
    height: int
    agent: str
    x: int
    y: int
    confidence: float
    # Probabilities by label. Only the best recipe combines the table and the picture.
    table: dict[str, float]
    picture: dict[str, float]
    together: dict[str, float] | None
    crops: list[Crop]  # The chosen one, then the runners-up.


def gather_missions(
    answers: pd.DataFrame,
    shards: Iterable[pd.DataFrame],
    probabilities: pd.DataFrame,
    votes: pd.DataFrame | None,
    scenes: list[Scene],
    index: MissionIndex,
) -> list[Mission]:
    """Joins each scene's answer with its probabilities and runners-up.

    `shards` are tables of candidate boxes. `probabilities` are the table model's, by mission key.
    `votes` is `votes.csv`, or None for the editorial's recipe.
    """
    labels = {character: label for label, character in index["characters"].items()}
    candidates = pd.concat([shard for shard in shards if len(shard)], ignore_index=True)
    candidates = candidates.assign(agent=candidates["character"].map(labels)).dropna(subset="agent")
    table = probabilities.loc[answers.index]
    if votes is None:
        candidates["note"] = candidates["probability"].map("The model gives it {:.0%}".format)
        likeliest = candidates.groupby(["mission", "agent"])["probability"].max().unstack()
        picture, together = likeliest.reindex_like(table).fillna(0), None
        confidence = answers["probability"] * table.max(axis="columns")
    else:
        scores = candidates["normalised_score"]
        # Worded so that nobody takes them for verdicts.
        candidates["note"] = np.select(
            [scores >= CONFIRMED, scores > REJECTED, scores <= REJECTED],
            ["Likely, by the model", "Uncertain, by the model", "Unlikely, by the model"],
            "Not checked by the classifier",
        )
        by_id = votes.set_index("id").loc[[index["ids"][key] for key in table.index]]
        together = pd.DataFrame(
            by_id["after_" + table.columns].to_numpy(), table.index, table.columns
        )
        weights = together / table.clip(lower=TABLE_FLOOR)
        picture = weights.div(weights.sum(axis="columns"), axis=0)
        confidence = answers["probability"]

    best_first = candidates.sort_values("probability", ascending=False, kind="stable")
    by_mission = best_first.groupby("mission")
    positions = {key: position for position, key in enumerate(index["pictures"])}
    missions = []
    for scene in scenes:
        key = scene.mission
        answer, own = answers.loc[key], by_mission.get_group(key)
        missions.append(
            Mission(
                key=key,
                id=scene.id,
                position=positions[key],
                file=str(scene.file),
                digest=str(scene.digest),
                width=int(own["width"].iloc[0]),
                height=int(own["height"].iloc[0]),
                agent=answer["agent"],
                x=int(answer["x"]),
                y=int(answer["y"]),
                confidence=float(confidence[key]),
                table=_row(table, key),
                picture=_row(picture, key),
                together=None if together is None else _row(together, key),
                crops=_crops(own, answer),
            )
        )
    return missions


def _row(probabilities: pd.DataFrame, key: str) -> dict[str, float]:
    return probabilities.loc[key].astype(float).round(4).to_dict()


def _crops(candidates: pd.DataFrame, answer: pd.Series) -> list[Crop]:
    """Returns the answer's crop, then one of each other figure. `candidates` is best first."""
    boxes, agents = candidates[BOX].to_numpy(float), candidates["agent"].to_numpy()
    points = centres(candidates[BOX].to_numpy()).astype(int)
    is_named = agents == answer["agent"]
    distances = np.abs(points - [answer["x"], answer["y"]]).max(axis=1)
    chosen = np.lexsort([~is_named, distances])[0]
    # The same agent within the tolerance would be the same answer.
    is_repeat = (ios(boxes[chosen], boxes) > MAX_IOS) | (is_named & (distances <= TOLERANCE))
    elsewhere = np.flatnonzero(~is_repeat)
    best_of_each = elsewhere[np.unique(agents[elsewhere], return_index=True)[1]]
    others = np.union1d(best_of_each, elsewhere[is_named[elsewhere]][:MAX_CROPS_OF_THE_AGENT])
    rows = np.append(chosen, others)
    return [
        Crop(
            agent=agents[row],
            box=boxes[row].round().astype(int).tolist(),
            x=int(points[row, 0]),
            y=int(points[row, 1]),
            note=candidates["note"].iloc[row],
        )
        for row in rows[nms(boxes[rows], -np.arange(len(rows)), MAX_IOS, MAX_CROPS, ios)]
    ]
