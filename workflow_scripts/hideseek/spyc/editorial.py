"""The editorial's recipe: the answer is the crop likeliest to show the table model's agent."""

from collections.abc import Mapping

import pandas as pd
from scipy.special import expit

from hideseek.io.pictures import PictureLike
from hideseek.search.geometry import BOX, centres
from hideseek.search.loop import Policy, search
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.candidates import candidate_rows


class EditorialSearch:
    """Classifies the tiled detector's best boxes."""

    def __init__(self, models: ZeroShotModels) -> None:
        self._models = models
        self._detector, self._embedder = models.proposer(), models.embedder()

    def candidates(self, mission: str, picture: PictureLike) -> pd.DataFrame:
        proposals, scorer = self._detector.propose(picture), self._models.scorer
        stages = [lambda _: proposals[: self._models.boxes]]
        found = search(picture, stages, self._embedder, Policy())
        probability = expit(scorer(found.embeddings))
        return candidate_rows(mission, found, scorer.characters, probability=probability)


def choose_answers(
    candidates: pd.DataFrame, agents: pd.Series, characters: Mapping[str, str]
) -> pd.DataFrame:
    """Returns the agent, character, x, y, probability and picture's side, by mission key."""
    named = candidates[candidates["character"] == candidates["mission"].map(agents.map(characters))]
    best = named.loc[named.groupby("mission")["probability"].idxmax()].set_index("mission")
    points = centres(best[BOX].to_numpy()).astype(int)
    return best[["character", "probability"]].assign(
        agent=agents, x=points[:, 0], y=points[:, 1], side=best[["width", "height"]].max(axis=1)
    )
