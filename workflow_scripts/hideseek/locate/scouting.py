"""The short cut for a large folder: a scout that was taught on its first pictures proposes."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from hideseek.io.cache import Arrays
from hideseek.io.pictures import Picture, PictureLike
from hideseek.locate import evidence
from hideseek.locate.descriptions import Description
from hideseek.search.geometry import BOX
from hideseek.search.loop import Embedder, Proposer

# Fitted on the scout's boxes in 20 generated scenes.
WEIGHTS = {"constant": -4.41, "margin": 0.77, "scout": 0.78}
ZOOM = 1.3  # Closer than Spy-C's first scan, since no table tells when a figure was missed.
CONFIRMED = 4  # The classifier's margin from which a crop surely shows its kind.
MIN_PICTURES = 3  # In which the teaching must have confirmed each character.


class Scouting:
    def __init__(
        self, scout: Proposer, crops: Embedder, descriptions: Mapping[str, Description]
    ) -> None:
        self._scout, self._crops, self._descriptions = scout, crops, descriptions

    def knows_the_cast(self, pictures: Mapping[str, Picture], judged: Arrays) -> bool:
        """`judged` has the boxes that the teachers saw, by the keys of `pictures`."""
        seen: Counter[str] = Counter()
        for key, boxes in judged.items():
            if len(boxes):
                embeddings = self._crops.embed(pictures[key], boxes)
                pictures[key].release()
                for name, one in self._descriptions.items():
                    seen[name] += evidence.margins(embeddings, one.kind, one).max() >= CONFIRMED
        return all(seen[name] >= MIN_PICTURES for name in self._descriptions)

    def candidates(self, picture: PictureLike) -> dict[str, pd.DataFrame] | None:
        """Returns None if it finds none of the cast, so that the picture gets the whole search."""
        found = self._scout.propose(picture)
        embeddings, tables = self._crops.embed(picture, found.boxes), {}
        for scores, (name, one) in zip(found.scores.T, self._descriptions.items(), strict=True):
            table = pd.DataFrame(found.boxes.astype(float), columns=BOX).assign(
                scout=scores,
                margin=evidence.margins(embeddings, one.whole, one),
                missing=evidence.missing(found.boxes, embeddings, one),
            )
            logits = evidence.weighted(table, WEIGHTS)
            tables[name] = table.assign(confidence=evidence.confidence(logits, table["missing"]))
        best = np.max([evidence.weighted(table, WEIGHTS).max() for table in tables.values()])
        return tables if best >= 0 else None
