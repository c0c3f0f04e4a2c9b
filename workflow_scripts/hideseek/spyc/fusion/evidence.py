"""What the scout and the classifier have seen in each mission's picture."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hideseek.io.arrays import read_arrays, write_arrays
from hideseek.io.names import key_order
from hideseek.search.detections import Detections


@dataclass(frozen=True)
class Evidence:
    guesses: Detections  # With the scout's logits and embeddings.
    crops: np.ndarray  # (N, dimensions) the classifier's embeddings, or NaN where it was not asked.
    depth: int = 0  # How many closer looks have been taken.

    @property
    def is_asked(self) -> np.ndarray:
        return ~np.isnan(self.crops[:, 0])

    def with_crops(self, rows: np.ndarray | list[int], embeddings: np.ndarray) -> Self:
        crops = self.crops.copy()
        crops[rows] = embeddings
        return replace(self, crops=crops)

    def with_guesses(self, more: Detections) -> Self:
        unasked = np.full((len(more), self.crops.shape[1]), np.nan, self.crops.dtype)
        guesses = Detections.merge([self.guesses, more])
        return replace(self, guesses=guesses, crops=np.vstack([self.crops, unasked]))


def write_evidence(evidence: Mapping[str, Evidence], path: str) -> None:
    stored = {
        mission: {"guesses": one.guesses.to_arrays(), "crops": one.crops, "depth": one.depth}
        for mission, one in evidence.items()
    }
    write_arrays(stored, path)


def read_evidence(paths: Iterable[str]) -> dict[str, Evidence]:
    """Returns it by mission key, in one order however the pictures were sharded."""
    evidence = {
        mission: Evidence(Detections.from_arrays(own["guesses"]), own["crops"], int(own["depth"]))
        for path in paths
        for mission, own in read_arrays(path).items()
    }
    return dict(sorted(evidence.items(), key=lambda item: key_order(item[0])))
