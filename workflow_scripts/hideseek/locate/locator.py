"""The search for a cast in one picture: propose boxes, classify the likeliest, and decide."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import PictureLike
from hideseek.locate import evidence
from hideseek.locate.descriptions import Description
from hideseek.locate.features import Features, Regions
from hideseek.locate.merging import merge_pieces
from hideseek.locate.templates import TemplateProposer
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX

Count = int | Literal["all"]

DETECTOR_BOXES = 2000
PROPOSALS, PROPOSAL_IOU = 300, 0.45
BATCH = 4
MIN_CROPS, MAX_CROPS = 8, 32
PATIENCE = 12  # A count ends after this many crops in a row that are not confident.
HEAD_ROOM = 1.4  # A template's box may be a bare head, which is easier to tell with its body.


class Locator:
    def __init__(
        self,
        features: Features,
        descriptions: Mapping[str, Description],
        templates: Mapping[str, TemplateProposer],
    ) -> None:
        self._features, self._descriptions, self._templates = features, descriptions, templates

    def find(self, picture: PictureLike, count: Count) -> pd.DataFrame:
        """Returns each character's sightings, best first."""
        return best_sightings(self.candidates(picture, count), count)

    def candidates(self, picture: PictureLike, count: Count) -> dict[str, pd.DataFrame]:
        """Returns each character's proposals and their evidence. Those classified have a logit."""
        regions = self._features.regions(picture)
        # The first goes alone, since it may have to make the feature maps that all share.
        first, rest = list(self._templates.values())[:1], list(self._templates.values())[1:]
        threads = self._features.models.detector.threads
        found = [one.propose(picture) for one in first]
        found += in_parallel(lambda one: one.propose(picture), rest, threads)
        matches = dict(zip(self._templates, found, strict=True))
        tables = {}
        for name, description in self._descriptions.items():
            proposals = self._propose(picture, description, regions, matches.get(name))
            tables[name] = self._classify(picture, description, regions, proposals, count)
        return tables

    def _propose(
        self,
        picture: PictureLike,
        description: Description,
        regions: Regions,
        matches: Detections | None,
    ) -> pd.DataFrame:
        detected = self._features.pyramid.detect(picture, description.query, description.any_query)
        detected = detected[np.argsort(-detected.confidence, kind="stable")[:DETECTOR_BOXES]]
        matches = detected[:0] if matches is None else matches
        boxes = np.vstack([detected.boxes, matches.boxes])
        template = np.hstack([evidence.score_at(detected.boxes, matches), matches.confidence])
        table = pd.DataFrame(boxes, columns=BOX).assign(
            origin=np.hstack([detected.origins, matches.origins]),
            detector=np.hstack([detected.confidence, evidence.score_at(matches.boxes, detected)]),
            template=(template - evidence.ORDINARY_MATCH).clip(min=0),
            region=evidence.region_scores(boxes, regions, description),
        )
        table["prior"] = evidence.logits(table, evidence.PRIOR)
        best = geometry.nms(boxes, table["prior"].to_numpy(), PROPOSAL_IOU, PROPOSALS)
        return table.iloc[best].reset_index(drop=True)

    def _classify(
        self,
        picture: PictureLike,
        description: Description,
        regions: Regions,
        proposals: pd.DataFrame,
        count: Count,
    ) -> pd.DataFrame:
        """Works down the proposals for as long as the next ones could change the answer."""
        boxes = proposals[BOX].to_numpy()
        room = np.where(proposals["origin"] == "sprite", HEAD_ROOM, 1)[:, None]
        centres, halves = geometry.centres(boxes), geometry.sizes(boxes) * room / 2
        crops = np.hstack([centres - halves, centres + halves])
        seen = 0
        while True:
            seen = max(MIN_CROPS, seen + BATCH)
            embeddings = self._features.crops.embed(picture, crops[:seen])
            table = proposals.join(evidence.of_crops(embeddings, regions, description))
            table["logit"] = evidence.logits(table, evidence.POSTERIOR)
            if seen >= len(table) or _is_settled(table, seen, count):
                return table


def _is_settled(table: pd.DataFrame, seen: int, count: Count) -> bool:
    scores = table["logit"][:seen]
    return seen >= MAX_CROPS or scores.max() > 2


def best_sightings(candidates: Mapping[str, pd.DataFrame], count: Count) -> pd.DataFrame:
    tables = []
    for name, own in candidates.items():
        figures = merge_pieces(own)
        figures = figures[figures["logit"] >= 0] if count == "all" else figures[:count]
        tables.append(figures[BOX].assign(character=name, confidence=expit(figures["logit"])))
    return pd.concat(tables, ignore_index=True)
