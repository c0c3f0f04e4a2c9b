"""What the table and the pictures say of the same missions, side by side."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from hideseek.io.files import read_json
from hideseek.models.runtime import Classifier
from hideseek.scout.calibration import Calibration
from hideseek.scout.teaching import Taught
from hideseek.search.prompts import CastScorer
from hideseek.search.zero_shot import load_scorer
from hideseek.spyc.fusion.evidence import Evidence, read_evidence

TABLE_FLOOR = 1e-4  # No table is so sure that the picture may not overrule it.


class Inputs(NamedTuple):
    evidence: dict[str, Evidence]  # By mission key.
    probabilities: pd.DataFrame  # The table model's for those missions, by label.
    characters: dict[str, str]  # Each label's.
    scorer: CastScorer
    calibration: Calibration

    @property
    def table(self) -> pd.DataFrame:
        """Returns the probabilities with a column for each character of the cast."""
        named = self.probabilities.clip(lower=TABLE_FLOOR).rename(columns=self.characters)
        return named.reindex(columns=self.scorer.characters, fill_value=0)


def read_inputs(files: Mapping[str, Any], settings: Mapping[str, Any]) -> Inputs:
    evidence = read_evidence(files["evidence"])
    return Inputs(
        evidence,
        pd.read_parquet(files["probabilities"]).loc[list(evidence)],
        read_json(files["picture_index"])["characters"],
        load_scorer(Classifier.read(files["classifier"]), settings),
        Taught.read(files["scout"]).calibration,
    )
