"""All that is learned from a data set's teaching sample."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hideseek.io.cache import Arrays
from hideseek.scout.confirming import Thresholds
from hideseek.scout.outfits import Scales
from hideseek.scout.scanning import ONE_ZOOM
from hideseek.scout.sizes import SizeLaw
from hideseek.search.geometry import nominal_side

# How a teachers' animal fared in a scene that the scout was not taught with.
MISSED, BY_CLOSER_LOOK, BY_SCOUT, LOOK_ALIKE = range(4)
SHARE_TOGETHER = 0.95
SHARE_AT_EACH_SIZE = 0.75  # Lower, since each size has only a few animals.
# Closer looks would cover up for a scout that finds nothing, at the cost of the time it is to save.
SHARE_ALONE = 0.7
MIN_TO_JUDGE_BY = 20
FEW_MISSES = 0.15
GROUPS = ("head", "outfits", "checked")  # The fields that hold arrays by name.


@dataclass(frozen=True)
class Lesson:
    thresholds: Thresholds
    sizes: SizeLaw
    head: Arrays = field(default_factory=dict)  # Empty where there was too little to teach with.
    outfits: Scales = field(default_factory=dict)
    # By picture digest, the boxes that were classified to teach with. The search starts from them.
    checked: Arrays = field(default_factory=dict)
    zooms: tuple[float, ...] = ONE_ZOOM
    # A row for each tested animal: character, picture's longer side, outcome.
    trials: np.ndarray = field(default_factory=lambda: np.empty((0, 3), int))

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
            len(tested) >= MIN_TO_JUDGE_BY
            and found.mean() >= SHARE_TOGETHER
            and (by_size.mean() >= SHARE_AT_EACH_SIZE).all()
            and (tested["outcome"] == BY_SCOUT).mean() >= SHARE_ALONE
        )

    @cached_property
    def miss_rate(self) -> float:
        """Of the scout by itself. Never 0, however well it did on a few animals."""
        outcomes = self.tested["outcome"]
        return float((np.sum(outcomes != BY_SCOUT) + 1) / (len(outcomes) + 2))

    @property
    def passes_clearly(self) -> bool:
        return self.is_trusted and self.miss_rate <= FEW_MISSES

    def to_arrays(self) -> Arrays:
        arrays = {
            name: np.array(getattr(self, name))
            for name in ("thresholds", "sizes", "zooms", "trials")
        }
        for group in GROUPS:
            # Numbered, since a character's name may be anything.
            named = getattr(self, group)
            arrays |= {f"{group} {number}": part for number, part in enumerate(named.values())}
            arrays[group] = np.array([*named], dtype=str)
        return arrays

    def write(self, path: str) -> None:
        np.savez(path, allow_pickle=False, **self.to_arrays())

    @classmethod
    def read(cls, path: str) -> Self:
        with np.load(path) as arrays:
            return cls.from_arrays(dict(arrays))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        head, outfits, checked = (
            {
                name: arrays[f"{group} {number}"]
                for number, name in enumerate(arrays[group].tolist())
            }
            for group in GROUPS
        )
        thresholds, sizes = Thresholds(*arrays["thresholds"].tolist()), SizeLaw(*arrays["sizes"])
        zooms = tuple(arrays["zooms"].tolist())
        return cls(thresholds, sizes, head, outfits, checked, zooms, arrays["trials"])
