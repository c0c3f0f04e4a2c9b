"""Each mission's candidate boxes as a table, for the review page and for `candidates.csv`."""

import numpy as np
import pandas as pd

from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX
from hideseek.spyc.index import MissionIndex

SAME_FIGURE_IOS = 0.5
PER_AGENT = 5  # Candidates in `candidates.csv`, for each mission.


def candidate_rows(
    mission: str, found: Detections, characters: list[str], **columns: np.ndarray
) -> pd.DataFrame:
    """Returns a row for each character and box. Each of `columns` is (boxes, characters)."""
    width, height = found.picture_size
    return pd.DataFrame(np.tile(found.boxes, (len(characters), 1)), columns=BOX).assign(
        character=np.repeat(characters, len(found)),
        mission=mission,
        width=width,
        height=height,
        **{name: values.T.ravel() for name, values in columns.items()},
    )


def candidate_table(candidates: pd.DataFrame, index: MissionIndex) -> pd.DataFrame:
    """Returns `candidates.csv`: for each mission and agent, the best few figures, best first.

    Missions are in the submission's order, and its id, agent, x and y columns keep their names.
    """
    form = index["form"]
    labels = {character: label for label, character in index["characters"].items()}
    places = {key: place for place, key in enumerate(form["keys"])}
    rows = candidates.assign(
        place=candidates["mission"].map(places), agent=candidates["character"].map(labels)
    ).dropna(subset="agent")
    boxes, probabilities = rows[BOX].to_numpy(), rows["probability"].to_numpy()
    kept = [
        own[geometry.nms(boxes[own], probabilities[own], SAME_FIGURE_IOS, PER_AGENT, geometry.ios)]
        for _, own in sorted(rows.groupby(["place", "agent"]).indices.items())
    ]
    rows = rows.iloc[np.hstack(kept)]
    x, y = geometry.centres(rows[BOX].to_numpy()).astype(int).T
    fields = {"id": np.take(form["ids"], rows["place"]), "agent": rows["agent"], "x": x, "y": y}
    answers = {form["header"][form["places"][name]]: values for name, values in fields.items()}
    scores = rows.filter(["probability", "posterior"]).round(6)
    return pd.concat([pd.DataFrame(answers), scores, rows[BOX].round().astype(int)], axis="columns")
