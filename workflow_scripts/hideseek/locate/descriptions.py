"""The sentences that the models are asked about each character."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hideseek.search.cast import Cast, Character

Encoder = Callable[[list[str]], np.ndarray]  # Gives each sentence's embedding.

ANYTHING = "something"  # A box's fit to this is the zero point of its fit to a description.
# A text is asked in each of these, so that it suits any picture. The classifier gets `prompt` too.
TEMPLATES = ("{}", "a photo of {}")
PROBES = ["a person", "an animal", "a vehicle"]  # The precisions are compared on these.


class Description(NamedTuple):
    """Holds the text embeddings for one character."""

    query: np.ndarray  # The detector's.
    any_query: np.ndarray  # The detector's, for anything at all.
    whole: np.ndarray  # The classifier's, for the kind with all that it wears.
    anything: np.ndarray
    garments: np.ndarray  # A row for what each garment adds to the plain kind.


def describe(
    character: Character, prompt: str, for_detector: Encoder, for_classifier: Encoder
) -> Description:
    kind, dressed, anything = _means(_basic_texts(character), TEMPLATES, for_detector)
    plain, whole, classifiers_anything, *worn = _means(
        _all_texts(character), (*TEMPLATES, prompt), for_classifier
    )
    garments = np.reshape(worn, (-1, len(plain))) - plain
    return Description((kind + dressed) / 2, anything, whole, classifiers_anything, garments)


def detector_texts(cast: Cast) -> list[str]:
    texts = [text for one in cast.characters.values() for text in _basic_texts(one)]
    return list(dict.fromkeys(PROBES + _sentences(texts, TEMPLATES)))


def classifier_texts(cast: Cast, prompt: str) -> list[str]:
    texts = [text for one in cast.characters.values() for text in _all_texts(one)]
    return list(dict.fromkeys(_sentences(texts, (*TEMPLATES, prompt))))


def _basic_texts(character: Character) -> list[str]:
    return [character.kind, character.dressed, ANYTHING]


def _all_texts(character: Character) -> list[str]:
    worn = [f"{character.kind} wearing {garment}" for garment in character.wears]
    return _basic_texts(character) + worn


def _sentences(texts: list[str], templates: tuple[str, ...]) -> list[str]:
    return [template.replace("{}", text) for text in texts for template in templates]


def _means(texts: list[str], templates: tuple[str, ...], encode: Encoder) -> np.ndarray:
    return encode(_sentences(texts, templates)).reshape(len(texts), len(templates), -1).mean(axis=1)
