"""The boxes found in each mission's picture, side by side with the table model's probabilities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hideseek.io.arrays import read_arrays, write_arrays
from hideseek.io.files import read_json
from hideseek.io.names import key_order
from hideseek.scout.calibration import Calibration
from hideseek.scout.teaching import Checkpoint
from hideseek.search.detections import Detections
from hideseek.spyc.fusion.posterior import MissionBatch

TABLE_FLOOR = 1e-4  # So that the picture can always overrule the table.


class Evidence(NamedTuple):
    """What the search has found in one picture so far."""

    found: Detections  # `data` has at least what `Scout.propose` gives.
    looks: int = 0  # The number of closer looks.


class Inputs(NamedTuple):
    evidence: dict[str, Evidence]  # By mission key.
    table: pd.DataFrame  # For those missions, with a column for each label.
    characters: dict[str, str]  # Each label's.
    calibration: Calibration

    @property
    def cast(self) -> list[str]:
        return self.calibration.characters.tolist()

    @property
    def missions(self) -> MissionBatch:
        table = self.table.clip(lower=TABLE_FLOOR).rename(columns=self.characters)
        return MissionBatch(
            table.reindex(columns=self.cast, fill_value=0).to_numpy(),
            np.array([one.looks for one in self.evidence.values()]),
            np.array([len(one.found) for one in self.evidence.values()]),
        )

    def merged(self) -> Detections:
        """Returns the boxes of all missions in one."""
        return Detections.merge([one.found for one in self.evidence.values()])

    def split(self, merged: Detections) -> dict[str, Detections]:
        """Undoes `merged`."""
        ends = self.missions.box_counts.cumsum()
        return {
            mission: replace(merged[end - len(found) : end], picture_size=found.picture_size)
            for end, (mission, (found, _)) in zip(ends, self.evidence.items(), strict=True)
        }


def read_inputs(files: Mapping[str, Any]) -> Inputs:
    evidence = read_evidence(files["evidence"])
    return Inputs(
        evidence,
        pd.read_parquet(files["probabilities"]).loc[list(evidence)],
        read_json(files["picture_index"])["characters"],
        Checkpoint.read(files["scout"]).calibration,
    )


def write_evidence(evidence: Mapping[str, Evidence], path: str) -> None:
    write_arrays(
        {key: {"looks": looks, **found.to_arrays()} for key, (found, looks) in evidence.items()},
        path,
    )


def read_evidence(paths: Iterable[Path | str]) -> dict[str, Evidence]:
    """Returns it by mission key, in one order however the pictures were sharded."""
    evidence = {}
    for path in paths:
        for mission, arrays in read_arrays(path).items():
            looks = int(arrays.pop("looks"))
            evidence[mission] = Evidence(Detections.from_arrays(arrays), looks)
    return dict(sorted(evidence.items(), key=lambda item: key_order(item[0])))
