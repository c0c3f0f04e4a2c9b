"""The search of `find` and `locate`: it connects the proposers and the policy to the loop."""

import logging
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from itertools import repeat
from pathlib import Path

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.io.digests import digest_bytes
from hideseek.io.pictures import PictureInMemory, PictureLike
from hideseek.locate import proposals
from hideseek.locate.description import Description
from hideseek.locate.feature_maps import FeatureMaps
from hideseek.locate.inputs import Examples
from hideseek.locate.patches import ZOOMS, Patches
from hideseek.locate.policy import Count, FindPolicy
from hideseek.locate.ranker import MAX_IOU, assign, merge_objects, read_weights
from hideseek.locate.templates import TemplateProposer
from hideseek.models.runtime import Backbone, Classifier, Detector
from hideseek.search import geometry
from hideseek.search.caching import CachedEmbedder
from hideseek.search.cast import Character
from hideseek.search.crops import CropEmbedder
from hideseek.search.detections import Detections
from hideseek.search.loop import search

log = logging.getLogger(__name__)

MAX_SPRITES = 6  # Of each character. Each costs about half a CPU second a picture.


class Searcher:
    """Holds the models. Their outputs go to the folder `cache`, or the last few to memory."""

    def __init__(
        self,
        detector: Detector,
        classifier: Classifier,
        load_backbone: Callable[[], Backbone],
        cache: Path | None = None,
    ) -> None:
        self.detector, self.classifier, self.cache = detector, classifier, cache
        self.patches, self.weights = Patches(detector, cache), read_weights()
        self._load_backbone = load_backbone

    @cached_property
    def maps(self) -> FeatureMaps:
        return FeatureMaps(self._load_backbone(), self.cache)

    @property
    def key(self) -> str:
        return self._crops.key

    def embed(self, picture: PictureLike, boxes: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._crops.embed(picture, boxes))  # NaN would mean unclassified.

    @cached_property
    def _crops(self) -> CachedEmbedder:
        return CachedEmbedder(CropEmbedder(self.classifier), self.cache)


class Target:
    """One character to find, by its words, its examples or both."""

    def __init__(self, searcher: Searcher, words: Character | None, examples: Examples) -> None:
        self._searcher, self.boxes = (
            searcher,
            np.unique(np.reshape(examples.boxes, (-1, 4)), axis=0),
        )
        self.description = words and Description(words, searcher.detector, searcher.classifier)
        # By content, so that the sprites' names and order change nothing.
        figures = sorted(examples.figures, key=lambda one: digest_bytes(one.tobytes()))
        self.figures = figures[:MAX_SPRITES]
        if len(figures) > MAX_SPRITES:
            message = "A character has %d example pictures, and only %d are used. Keep the best."
            log.warning(message, len(figures), MAX_SPRITES)

    def search(self, picture: PictureLike, count: Count) -> Detections:
        """Returns every proposal with its features and its probability."""
        attributes = self.description.attributes if self.description else []
        weights = self._searcher.weights
        policy = FindPolicy(weights, count, self._score_crops, attributes, bool(self.figures))
        return search(picture, repeat(partial(self._propose, policy)), self._searcher, policy)

    def _propose(self, policy: FindPolicy, picture: PictureLike) -> Detections:
        if policy.stage == "templates":
            return self._templates.propose(picture)
        levels = [self._searcher.patches.at(picture, zoom) for zoom in ZOOMS if zoom <= policy.zoom]
        parts = []
        if self.description:
            parts.append(proposals.from_words(levels, self.description))
        elif self.figures:
            parts.append(
                proposals.from_examples("picture", levels, self._figure_queries, self.boxes)
            )
        if len(self.boxes):
            queries = np.array([proposals.embed_box(levels, box) for box in self.boxes])
            parts.append(proposals.from_examples("box", levels, queries, self.boxes))
        return Detections.merge(parts)

    def _score_crops(self, embeddings: np.ndarray) -> Arrays:
        if self.description:
            return self.description.score(embeddings)
        return {"likeness": (embeddings @ self._figure_embeddings.T).max(axis=1)}

    @cached_property
    def _templates(self) -> TemplateProposer:
        return TemplateProposer(self._searcher.maps, self.figures, self._searcher.cache)

    @cached_property
    def _figure_embeddings(self) -> np.ndarray:
        return self._searcher.classifier.embed([_on_white(one) for one in self.figures])

    @cached_property
    def _figure_queries(self) -> np.ndarray:
        patches, framed = self._searcher.patches, map(_framed, self.figures)
        return np.array([proposals.embed_box([patches.at(one, 1)], box) for one, box in framed])


def find_targets(
    picture: PictureLike, targets: Mapping[str, Target], count: Count, threshold: float
) -> dict[str, Detections]:
    """Returns each character's sightings, best first: `count` of them, or all from `threshold`."""
    found = decide({name: one.search(picture, count) for name, one in targets.items()}, targets)
    return {
        name: own[own.confidence >= threshold] if count == "all" else own[:count]
        for name, own in found.items()
    }


def decide(found: Mapping[str, Detections], targets: Mapping[str, Target]) -> dict[str, Detections]:
    """Turns each character's proposals into one box for each object, best first."""
    objects = {
        name: _with_given(merge_objects(own), targets[name].boxes) for name, own in found.items()
    }
    # Characters without sprites may overlap in meaning, as 'a dog' and 'a poodle' do.
    return objects | assign({name: own for name, own in objects.items() if targets[name].figures})


def _with_given(objects: Detections, boxes: np.ndarray) -> Detections:
    """Puts the boxes that the user gave as examples first, as certain."""
    given = Detections.proposed("given", objects.picture_size, boxes, np.ones(len(boxes)))
    is_repeat = (geometry.iou(objects.boxes[:, None], boxes) > MAX_IOU).any(axis=1)
    return Detections.merge([given, objects[~is_repeat]])


def _on_white(figure: np.ndarray) -> np.ndarray:
    opacity = figure[..., 3:] / 255
    return (opacity * figure[..., :3] + (1 - opacity) * 255).astype(np.uint8)


def _framed(figure: np.ndarray) -> tuple[PictureInMemory, np.ndarray]:
    """Returns an RGBA figure in the middle of a white square twice its size, and its box there."""
    size = np.array(figure.shape[1::-1])
    pixels = np.full((2 * size.max(), 2 * size.max(), 3), 255, np.uint8)
    box = np.hstack([size.max() - size // 2, size.max() - size // 2 + size])
    geometry.cut(pixels, box)[:] = _on_white(figure)
    return PictureInMemory(pixels), box
