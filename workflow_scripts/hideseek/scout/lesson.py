"""All that is learned from a data set's teaching sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hideseek.cache import Arrays
from hideseek.digests import digest_bytes
from hideseek.scout.confirming import Thresholds
from hideseek.scout.sizes import SizeLaw
from hideseek.vision.geometry import nominal_side

# How a teachers' animal fared in a scene that the scout was not taught with.
MISSED, BY_CLOSER_LOOK, BY_SCOUT, LOOK_ALIKE = range(4)
SHARE_TOGETHER = 0.95
SHARE_AT_EACH_SIZE = 0.75  # Lower, since each size has only a few animals.
# Closer looks would cover up for a scout that finds nothing, at the cost of the time it is to save.
SHARE_ALONE = 0.7
FEWEST_TO_JUDGE_BY = 20


@dataclass(frozen=True)
class Lesson:
    thresholds: Thresholds
    sizes: SizeLaw
    head: Arrays  # Empty where there was too little to teach a scout with.
    trials: np.ndarray  # A row for each tested animal: character, picture's longer side, outcome.

    @property
    def tested(self) -> pd.DataFrame:
        trials = pd.DataFrame(self.trials, columns=["character", "side", "outcome"])
        return trials.assign(side=trials["side"].map(nominal_side))[trials["outcome"] != LOOK_ALIKE]

    @cached_property
    def is_trusted(self) -> bool:
        """If not, the detector searches every scene."""
        tested = self.tested
        found = tested["outcome"] != MISSED
        by_size = found.groupby(tested["side"])
        return bool(
            len(tested) >= FEWEST_TO_JUDGE_BY
            and found.mean() >= SHARE_TOGETHER
            and (by_size.mean() >= SHARE_AT_EACH_SIZE).all()
            and (tested["outcome"] == BY_SCOUT).mean() >= SHARE_ALONE
        )

    @cached_property
    def scout_key(self) -> str:
        return digest_bytes(b"".join(part.tobytes() for part in [*self.sizes, *self.head.values()]))

    def to_arrays(self) -> Arrays:
        head = {f"head {name}": values for name, values in self.head.items()}
        learned = {"thresholds": self.thresholds, "sizes": self.sizes, "trials": self.trials}
        return head | {name: np.array(values) for name, values in learned.items()}

    def write(self, path: str) -> None:
        np.savez(path, allow_pickle=False, **self.to_arrays())

    @classmethod
    def read(cls, path: str) -> Self:
        with np.load(path) as arrays:
            return cls.from_arrays(dict(arrays))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        head = {name[5:]: values for name, values in arrays.items() if name.startswith("head ")}
        thresholds = Thresholds(*arrays["thresholds"].tolist())
        return cls(thresholds, SizeLaw(*arrays["sizes"]), head, arrays["trials"])
