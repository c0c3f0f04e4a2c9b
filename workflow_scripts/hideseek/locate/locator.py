"""The search for a cast in one picture: propose boxes, classify the likeliest, and decide."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import PictureLike
from hideseek.locate import evidence
from hideseek.locate.descriptions import Description
from hideseek.locate.features import Features, Regions
from hideseek.locate.merging import merge_pieces, spread_out, whole_box
from hideseek.locate.outputs import PRESENT
from hideseek.locate.templates import TemplateProposer
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX

Count = int | Literal["all"]

DETECTOR_BOXES = 2000
PROPOSALS, PROPOSAL_IOU = 300, 0.45
BATCH = 8
# After this many crops, a best sighting of this confidence ends the search.
ENOUGH = {8: 0.8, 16: 0.3, 32: 0}
PATIENCE = 24  # A count ends after this many crops without a new confident figure.
USUAL_COUNT = 3  # Up to this many sightings are one figure and its runners-up.
HEAD_ROOM = 1.4  # A template's box may be a bare head, which is easier to tell with its body.
CLEAR_MARGIN = 5  # Below it, such a head may be all that shows, and its box does not grow.


class Locator:
    def __init__(
        self,
        features: Features,
        descriptions: Mapping[str, Description],
        templates: Mapping[str, TemplateProposer],
    ) -> None:
        self._features, self._descriptions, self._templates = features, descriptions, templates

    def candidates(self, picture: PictureLike, count: Count) -> dict[str, pd.DataFrame]:
        """Returns each character's proposals and evidence. Those classified have a confidence."""
        regions, matches, tables = self._features.regions(picture), self._match(picture), {}
        for name, one in self._descriptions.items():
            detected = self._features.pyramid.detect(picture, one.query, one.any_query)
            others = [matches[other] for other in matches if other != name]
            proposals = _propose(detected, matches.get(name, detected[:0]), others, regions, one)
            tables[name] = self._classify(picture, one, detected, proposals, count)
        return tables

    def _match(self, picture: PictureLike) -> dict[str, Detections]:
        """The first goes alone, since it may have to make the feature maps that all share."""
        proposers, threads = list(self._templates.values()), self._features.models.detector.threads
        found = [one.propose(picture) for one in proposers[:1]]
        found += in_parallel(lambda one: one.propose(picture), proposers[1:], threads)
        return dict(zip(self._templates, found, strict=True))

    def _classify(
        self,
        picture: PictureLike,
        description: Description,
        detected: Detections,
        proposals: pd.DataFrame,
        count: Count,
    ) -> pd.DataFrame:
        """Works down the proposals for as long as the next ones could change the answer."""
        boxes, is_match = proposals[BOX].to_numpy(copy=True), proposals["is_match"].to_numpy()
        room = geometry.sizes(boxes) * is_match[:, None] * (HEAD_ROOM - 1) / 2
        crops, seen = boxes + np.hstack([-room, room]), 0
        while True:
            start, seen = seen, min(seen + BATCH, len(boxes))
            embeddings = self._features.crops.embed(picture, crops[:seen])
            margins = evidence.margins(embeddings, description.whole, description)
            for row in range(start, seen):
                if not is_match[row] or margins[row] >= CLEAR_MARGIN:
                    boxes[row] = whole_box(boxes[row], detected)
            table = proposals.assign(
                **dict(zip(BOX, boxes.T, strict=True)),
                margin=pd.Series(margins),
                missing=pd.Series(evidence.missing(boxes[:seen], embeddings, description)),
            )
            table["confidence"] = evidence.confidence(table, evidence.WEIGHTS)
            if seen == len(boxes) or is_settled(merge_pieces(table)["confidence"], seen, count):
                return table


def _propose(
    detected: Detections,
    matches: Detections,
    others: Sequence[Detections],
    regions: Regions,
    description: Description,
) -> pd.DataFrame:
    """Returns the detector's and the templates' best boxes, each with the evidence of all."""
    detected = detected[np.argsort(-detected.confidence, kind="stable")[:DETECTOR_BOXES]]
    boxes = np.vstack([detected.boxes, matches.boxes])
    heights = np.hstack([evidence.score_at(detected.boxes, matches), matches.confidence])
    table = pd.DataFrame(boxes, columns=BOX).assign(
        is_match=np.arange(len(boxes)) >= len(detected),
        detector=np.hstack([detected.confidence, evidence.score_at(matches.boxes, detected)]),
        region=evidence.of_regions(boxes, regions, description),
        **evidence.of_sprites(boxes, heights, matches, others),
    )
    priority = evidence.weighted(table, evidence.PRIORITY).to_numpy()
    best = geometry.nms(boxes, priority, PROPOSAL_IOU, PROPOSALS)
    return table.iloc[best[spread_out(boxes[best], priority[best])]].reset_index(drop=True)


def is_settled(figures: pd.Series, seen: int, count: Count) -> bool:
    """`figures` has the confidences so far, each under its proposal's place in the order."""
    confident = figures.index[figures >= PRESENT]
    is_counting = count == "all" or count > max(USUAL_COUNT, len(confident))
    if is_counting and seen - max(confident, default=0) <= PATIENCE:
        return False
    if count != "all" and len(figures) < count:
        return False
    return any(seen >= crops and figures.max() >= sure for crops, sure in ENOUGH.items())


def best_sightings(candidates: Mapping[str, pd.DataFrame], count: Count) -> pd.DataFrame:
    """Returns each character's sightings, best first."""
    tables = []
    for name, own in candidates.items():
        figures = merge_pieces(own)
        figures = figures[figures["confidence"] >= PRESENT] if count == "all" else figures[:count]
        tables.append(figures[[*BOX, "confidence"]].assign(character=name))
    return pd.concat(tables, ignore_index=True)
