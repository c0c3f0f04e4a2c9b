"""The type that carries boxes from each stage of a search to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.search import geometry

Rows = slice | Sequence[int] | np.ndarray | np.bool_  # NumPy types any(axis) as the last.

BY_BOX = ("boxes", "confidence", "origins", "embeddings")


@dataclass(frozen=True)
class Detections:
    """N boxes in one picture. Indexing selects boxes, as it selects the rows of an array."""

    picture_size: np.ndarray  # (2,) width and height.
    boxes: np.ndarray  # (N, 4) left, top, right and bottom, in the picture's pixels.
    confidence: np.ndarray  # (N,) what the boxes are ranked by: higher is better.
    origins: np.ndarray  # (N,) the name of each box's proposer.
    embeddings: np.ndarray  # (N, D) the classifier's, or NaN. D is 0 until a crop is classified.
    data: Arrays = field(default_factory=dict)  # A stage's own arrays, each with N rows.

    @classmethod
    def proposed(
        cls,
        origin: str,
        picture_size: Sequence[int] | np.ndarray,
        boxes: np.ndarray,
        confidence: np.ndarray,
        **data: np.ndarray,
    ) -> Self:
        origins, embeddings = np.full(len(boxes), origin), np.empty((len(boxes), 0), np.float32)
        return cls(np.array(picture_size), boxes, confidence, origins, embeddings, data)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Joins detections in one picture.

        Where a part lacks an array of `data`, its rows are NaN, or zero in an array of no floats.
        """

        def joined(arrays: list[np.ndarray | None]) -> np.ndarray:
            like = next(array for array in arrays if array is not None)
            return np.concatenate(
                [
                    _missing(len(part), like) if array is None else array
                    for part, array in zip(parts, arrays, strict=True)
                ]
            )

        width = max(part.embeddings.shape[1] for part in parts)
        names = dict.fromkeys(name for part in parts for name in part.data)
        return cls(
            parts[0].picture_size,
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.origins for part in parts]),
            joined([one.embeddings if one.embeddings.shape[1] == width else None for one in parts]),
            {name: joined([part.data.get(name) for part in parts]) for name in names},
        )

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Rows) -> Self:
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in BY_BOX},
            data={name: array[rows] for name, array in self.data.items()},
        )

    @property
    def centres(self) -> np.ndarray:
        return geometry.centres(self.boxes)

    @property
    def is_classified(self) -> np.ndarray:
        return np.isfinite(self.embeddings[:, :1]).any(axis=1)

    def with_data(self, **data: np.ndarray) -> Self:
        return replace(self, data=self.data | data)

    def with_embeddings(self, rows: Rows, embeddings: np.ndarray) -> Self:
        """Returns a copy in which the boxes at `rows` are classified.

        Values that are not finite become 0. They would leave a box unclassified, and a search
        would embed it again without end.
        """
        known = self.embeddings.copy() if self.embeddings.size else _missing(len(self), embeddings)
        known[rows] = np.nan_to_num(embeddings, posinf=0, neginf=0)
        return replace(self, embeddings=known)

    def best_first(self) -> Self:
        return self[np.argsort(-self.confidence, kind="stable")]

    def with_nms(self, max_iou: float, count: int) -> Self:
        """Returns up to `count` boxes after non-maximum suppression, best first."""
        return self[geometry.nms(self.boxes, self.confidence, max_iou, count)]

    def resized(self, picture_size: np.ndarray) -> Self:
        """Returns the boxes in the pixels of the same picture at another size."""
        boxes = self.boxes * np.tile(picture_size / self.picture_size, 2)
        return replace(self, picture_size=picture_size, boxes=boxes)

    def to_arrays(self) -> Arrays:
        return {name: array for name, array in vars(self).items() if name != "data"} | self.data

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        data = dict(arrays)
        return cls(**{name: data.pop(name) for name in ("picture_size", *BY_BOX)}, data=data)


def _missing(count: int, like: np.ndarray) -> np.ndarray:
    rows = np.zeros((count, *like.shape[1:]), like.dtype)
    return rows + np.nan if like.dtype.kind == "f" else rows
