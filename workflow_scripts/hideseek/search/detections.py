"""The one type that carries boxes from each stage of a search to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.search import geometry


@dataclass(frozen=True)
class Detections:
    """Holds N boxes in one picture, and what is known of each so far.

    Indexing selects boxes, as it selects the rows of an array.
    """

    picture_size: np.ndarray  # (2,) width and height.
    boxes: np.ndarray  # (N, 4) left, top, right and bottom, in the picture's pixels.
    confidence: np.ndarray  # (N,) the proposer's own ranking: higher is better.
    origins: np.ndarray  # (N,) the name of each box's proposer.
    scores: np.ndarray  # (N, classes) logits, from the last stage that scored the boxes.
    embeddings: np.ndarray  # (N, dimensions), with no columns until the crops are embedded.

    @classmethod
    def proposed(
        cls,
        origin: str,
        picture_size: Sequence[int] | np.ndarray,
        boxes: np.ndarray,
        confidence: np.ndarray,
        scores: np.ndarray | None = None,
    ) -> Self:
        unknown = np.empty((len(boxes), 0))
        origins = np.full(len(boxes), origin)
        scores = unknown if scores is None else scores
        return cls(np.array(picture_size), boxes, confidence, origins, scores, unknown)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Joins detections in one picture. Scores or embeddings that do not line up are dropped."""

        def joined(name: str) -> np.ndarray:
            arrays = [getattr(part, name) for part in parts if len(part)] or [
                getattr(parts[0], name)
            ]
            if len({array.shape[1:] for array in arrays}) > 1:
                arrays = [array[:, :0] for array in arrays]
            return np.concatenate(arrays)

        return cls(parts[0].picture_size, *map(joined, BY_BOX))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: slice | list[int] | np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in BY_BOX})

    @property
    def centres(self) -> np.ndarray:
        return geometry.centres(self.boxes)

    def with_nms(self, max_iou: float, count: int) -> Self:
        """Returns up to `count` boxes that no more confident box repeats, best first."""
        return self[geometry.nms(self.boxes, self.confidence, max_iou, count)]

    def to_arrays(self) -> Arrays:
        """Returns what `Detections(**arrays)` takes."""
        return dict(vars(self))


BY_BOX = [field.name for field in fields(Detections) if field.name != "picture_size"]
