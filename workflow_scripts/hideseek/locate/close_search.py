"""The search that needs no teaching: the detector at a scale to suit, a shortlist, then crops."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hideseek.io import pixels
from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest
from hideseek.io.pictures import Picture
from hideseek.locate import survey
from hideseek.locate.colours import main_colours
from hideseek.locate.judging import Judge, Judged
from hideseek.locate.shortlist import Figures, standardised
from hideseek.locate.survey import Surveyor
from hideseek.locate.views import alone, upper_part
from hideseek.models import runtime
from hideseek.models.prompts import Prompts
from hideseek.scout.sprites import cut_sprites
from hideseek.search import geometry
from hideseek.search.caching import CachedEmbedder
from hideseek.search.cast import Cast
from hideseek.search.crops import CropEmbedder
from hideseek.search.sample import Sprites

# A character's shortlist has a box for so many squares that are as tall as a figure, within limits.
SQUARES_PER_CROP = 5
MIN_CROPS = 20
MAX_CROPS = 240  # For the whole cast.
SAME_CROP = 0.5
SEEN_AGAIN = 0.2  # The best of a shortlist get a closer view.
SHORTLIST_COLOUR = 3  # What colours weigh against the detector's promise.
# Once the classifier has seen the crops, these weigh against its log-odds.
COLOUR_WEIGHT, PROMISE_WEIGHT, SPRITE_WEIGHT = 2, 0.25, 1


class Look(NamedTuple):
    """What a character's sprites show, if it has any."""

    embeddings: np.ndarray
    colours: list[str]

    def likeness(self, embeddings: np.ndarray) -> np.ndarray:
        if not len(self.embeddings):
            return np.zeros(len(embeddings))
        return standardised((embeddings @ self.embeddings.T).max(axis=1))


class CloseSearch:
    def __init__(
        self,
        surveyor: Surveyor,
        classifier: runtime.Classifier,
        cast: Cast,
        queries: Prompts,
        judges: Mapping[str, Judge],
        sprites: Sprites,
        cache: Path,
    ) -> None:
        self._surveyor, self._cast, self._queries, self._judges = surveyor, cast, queries, judges
        self._wholes = CachedEmbedder(CropEmbedder(classifier, alone), cache)
        self._upper_parts = CachedEmbedder(CropEmbedder(classifier, upper_part), cache)
        code = code_digest(geometry, pixels, runtime, survey)
        self._surveys = Cache(cache, "surveys", code, surveyor.key, queries.texts)
        self._looks = {
            name: self._study([sprite for sprite in sprites if sprite[1] == number])
            for number, name in enumerate(cast.characters)
        }

    def look_at(self, picture: Picture) -> dict[str, Judged]:
        figures = Figures(picture.pixels, self._survey(picture), self._queries.texts, self._cast)
        characters = self._cast.characters
        promises = {name: figures.promise(one) for name, one in characters.items()}
        colourings = {
            name: figures.colouring.outfit(one.wears, self._looks[name].colours)
            for name, one in characters.items()
        }
        wanted = min(figures.squares / SQUARES_PER_CROP, MAX_CROPS / len(characters))
        count = max(MIN_CROPS, round(wanted))
        priors = [promises[name] + SHORTLIST_COLOUR * colourings[name] for name in characters]
        lists = [geometry.nms(figures.boxes, prior, SAME_CROP, count) for prior in priors]
        # Once a crop is embedded it costs nothing to judge, so each character sees every list.
        listed = np.unique(np.hstack(lists))
        boxes = figures.whole(listed)
        first = self._wholes.embed(picture, boxes)

        found = {}
        for name, judge in self._judges.items():
            colouring = COLOUR_WEIGHT * colourings[name][listed]
            likeness = self._looks[name].likeness(first)
            hints = PROMISE_WEIGHT * promises[name][listed] + SPRITE_WEIGHT * likeness
            scores = judge.judge(boxes, first[None], colouring, hints).scores
            best = np.argsort(-scores, kind="stable")[: round(SEEN_AGAIN * count)]
            second = first.copy()
            second[best] = self._upper_parts.embed(picture, boxes[best])
            found[name] = judge.judge(boxes, np.array([first, second]), colouring, hints)
        return found

    def _survey(self, picture: Picture) -> Arrays:
        texts, embeddings = self._queries
        kinds = [texts.index(one.kind) for one in self._cast.characters.values()]
        return self._surveys.get(
            picture.key, lambda: self._surveyor.survey(picture.pixels, embeddings, kinds)
        )

    def _study(self, sprites: Sprites) -> Look:
        embeddings = []
        for sprite, _ in sprites:
            whole = np.array([[0, 0, *sprite.pixels.shape[1::-1]]])
            embeddings.append(self._wholes.embed(sprite, whole)[0])
            sprite.release()
        colours = [set(main_colours(cutout.pixels)) for cutout in cut_sprites(sprites)]
        return Look(np.array(embeddings), sorted(set.intersection(*colours)) if colours else [])
