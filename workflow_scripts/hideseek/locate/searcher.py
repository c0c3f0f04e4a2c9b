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
from hideseek.io.pixels import read_picture
from hideseek.locate.description import Description
from hideseek.locate.inputs import Exemplars
from hideseek.locate.policy import Count, FindPolicy
from hideseek.locate.proposals import Patches, embed_box, from_examples, from_words, patch_caches
from hideseek.locate.ranker import MAX_IOU, assign, merge_objects, read_weights
from hideseek.locate.templates import FeatureMaps, TemplateProposer
from hideseek.models.runtime import Backbone, Classifier, Detector
from hideseek.search import geometry
from hideseek.search.caching import CachedEmbedder, CachedProposer
from hideseek.search.cast import Character
from hideseek.search.crops import CropEmbedder
from hideseek.search.detections import Detections
from hideseek.search.loop import search

log = logging.getLogger(__name__)

MAX_SPRITES = 6  # Of each character. Each costs about half a CPU second a picture.


class Searcher:
    """Holds the models, and caches their outputs in the folder `cache` or else in memory."""

    def __init__(
        self,
        detector: Detector,
        classifier: Classifier,
        load_backbone: Callable[[], Backbone],
        cache: Path | None = None,
    ) -> None:
        self.detector, self.classifier, self.cache = detector, classifier, cache
        self.embedder = CachedEmbedder(CropEmbedder(classifier), cache)
        self.weights = read_weights()
        self._patch_caches, self._load_backbone = patch_caches(detector, cache), load_backbone

    def patches(self, picture: PictureLike) -> Patches:
        return Patches(picture, self.detector, self._patch_caches)

    @cached_property
    def maps(self) -> FeatureMaps:
        return FeatureMaps(self._load_backbone(), self.cache)

    def find(
        self, picture: PictureLike, targets: Mapping[str, "Target"], count: Count, threshold: float
    ) -> dict[str, Detections]:
        """Returns each character's boxes, best first: `count` of them, or all from `threshold`."""
        patches = self.patches(picture)
        found = decide({name: one.search(patches, count) for name, one in targets.items()}, targets)
        return {
            name: own[own.confidence >= threshold] if count == "all" else own[:count]
            for name, own in found.items()
        }


class Target:
    """One character to find, by its words, its examples or both."""

    def __init__(self, searcher: Searcher, words: Character | None, examples: Exemplars) -> None:
        self._searcher = searcher
        self.description = words and Description(words, searcher.detector, searcher.classifier)
        self.boxes = np.unique(np.reshape(examples.boxes, (-1, 4)), axis=0)
        # By content, so that the sprites' names and order change nothing.
        figures = sorted(examples.figures, key=lambda one: digest_bytes(one.tobytes()))
        self.figures = figures[:MAX_SPRITES]
        if len(figures) > MAX_SPRITES:
            message = "A character has %d example pictures, and only %d are used. Keep the best."
            log.warning(message, len(figures), MAX_SPRITES)

    def search(self, patches: Patches, count: Count) -> Detections:
        """Returns every proposal in the patches' picture, with its features and its probability."""
        attributes = self.description.attributes if self.description else []
        weights = self._searcher.weights
        policy = FindPolicy(weights, count, self._score_crops, attributes, bool(self.figures))
        stages = repeat(partial(self._propose, policy, patches))
        return search(patches.picture, stages, self._searcher.embedder, policy)

    def _propose(self, policy: FindPolicy, patches: Patches, picture: PictureLike) -> Detections:
        if policy.stage == "templates":
            return self._templates.propose(picture)
        zoom, parts = policy.zoom, []
        if self.description:
            parts.append(from_words(patches, zoom, self.description))
        elif self.figures:
            parts.append(from_examples("picture", patches, zoom, self._figure_queries, self.boxes))
        if len(self.boxes):
            queries = np.array([embed_box(patches, zoom, box) for box in self.boxes])
            parts.append(from_examples("box", patches, zoom, queries, self.boxes))
        return Detections.merge(parts)

    def _score_crops(self, embeddings: np.ndarray) -> Arrays:
        if self.description:
            return self.description.score(embeddings)
        return {"likeness": (embeddings @ self._figure_embeddings.T).max(axis=1)}

    @cached_property
    def _templates(self) -> CachedProposer:
        proposer = TemplateProposer(self._searcher.maps, self.figures)
        return CachedProposer(proposer, self._searcher.cache, "templates")

    @cached_property
    def _figure_embeddings(self) -> np.ndarray:
        return self._searcher.classifier.embed([read_picture(one)[0] for one in self.figures])

    @cached_property
    def _figure_queries(self) -> np.ndarray:
        framed = map(_framed, self.figures)
        return np.array([embed_box(self._searcher.patches(one), 1, box) for one, box in framed])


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


def _framed(figure: np.ndarray) -> tuple[PictureInMemory, np.ndarray]:
    """Returns an RGBA figure in the middle of a white square twice its size, and its box there."""
    size = np.array(figure.shape[1::-1])
    pixels = np.full((2 * size.max(), 2 * size.max(), 3), 255, np.uint8)
    box = np.hstack([size.max() - size // 2, size.max() - size // 2 + size])
    geometry.cut(pixels, box)[:] = read_picture(figure)[0]
    return PictureInMemory(pixels), box
