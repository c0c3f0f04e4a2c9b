"""The search for a cast in one picture: propose boxes, embed their crops, and score them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from hideseek.io.digests import digest
from hideseek.io.pictures import PictureLike
from hideseek.locate.pyramid import Pyramid
from hideseek.models.prompts import Prompts
from hideseek.models.runtime import Classifier, Detector
from hideseek.search import geometry
from hideseek.search.caching import CachedEmbedder
from hideseek.search.cast import Cast
from hideseek.search.crops import CropEmbedder
from hideseek.search.detections import Detections
from hideseek.search.pipeline import Pipeline, Proposer

SHORTLIST = 24
SHORTLIST_IOU = 0.5
SIGHTINGS_IOU = 0.1


class PyramidProposer:
    """Proposes the boxes that fit each of the queries best."""

    def __init__(self, pyramid: Pyramid, queries: Prompts) -> None:
        self._pyramid, self._queries = pyramid, queries
        self.key = digest(pyramid.key, queries.texts)

    def propose(self, picture: PictureLike) -> Detections:
        found = self._pyramid.detect(picture, self._queries.embeddings)
        best = [geometry.nms(found.boxes, one, SHORTLIST_IOU, SHORTLIST) for one in found.scores.T]
        return found[np.unique(np.hstack(best))]


class Locator:
    """Finds a cast in pictures. It keeps its work in the folder `cache`, or else in memory."""

    def __init__(
        self,
        detector: Detector,
        classifier: Classifier,
        cast: Cast,
        queries: Prompts,
        prompts: Prompts,
        template: str,
        cache: Path | None = None,
    ) -> None:
        self._names = list(cast.characters)
        texts = [one.dressed for one in cast.characters.values()]
        self._described = prompts.only([template.replace("{}", text) for text in texts])
        self._prompts = prompts
        self._pipeline = Pipeline(
            [PyramidProposer(Pyramid(detector, cache), queries.only(texts))],
            CachedEmbedder(CropEmbedder(classifier), cache),
            self._score,
        )

    def find(
        self, picture: PictureLike, count: int = 3, proposers: Sequence[Proposer] = ()
    ) -> pd.DataFrame:
        """Returns each character's best boxes, from the detector unless `proposers` are given."""
        pipeline = replace(self._pipeline, proposers=proposers or self._pipeline.proposers)
        proposed = pipeline.propose(picture)
        found = pipeline.classify(picture, proposed)
        logits = found.scores + (0 if proposers else proposed.scores)
        tables = []
        for name, own in zip(self._names, logits.T, strict=True):
            best = geometry.nms(found.boxes, own, SIGHTINGS_IOU, count)
            table = pd.DataFrame(found.boxes[best], columns=geometry.BOX)
            tables.append(table.assign(character=name, confidence=expit(own[best])))
        return pd.concat(tables)

    def _score(self, embeddings: np.ndarray) -> np.ndarray:
        """Returns how much better each description fits a crop than the average sentence does."""
        every = self._prompts.logits(embeddings)
        average = logsumexp(every, axis=1, keepdims=True, b=1 / every.shape[1])
        return self._described.logits(embeddings) - average
