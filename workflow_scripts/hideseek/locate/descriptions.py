"""The sentences that the models are asked about each character."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hideseek.search.cast import Cast, Character

Encoder = Callable[[list[str]], np.ndarray]  # Gives each sentence's embedding.

ANYTHING = "something"  # A box's fit to this is the zero point of its fit to a description.
# A text is asked in each of these, so that it suits any picture. The classifier gets `prompt` too.
TEMPLATES = ("{}", "a photo of {}")
SYNONYM = 0.5  # The cosine of two centred texts from which they may mean the same thing.
PROBES = ["a person", "an animal", "a vehicle"]  # The precisions are compared on these.


class Description(NamedTuple):
    """Holds the text embeddings for one character."""

    query: np.ndarray  # The detector's.
    any_query: np.ndarray  # The detector's, for anything at all.
    kind: np.ndarray  # This and the rest are the classifier's.
    whole: np.ndarray  # The kind with all that it wears.
    garments: np.ndarray  # A row for each garment, less the plain kind.
    rivals: np.ndarray  # A row for each other thing that a crop may show.


def describe(
    cast: Cast,
    prompt: str,
    distractors: Sequence[str],
    for_detector: Encoder,
    for_classifier: Encoder,
) -> dict[str, Description]:
    templates, descriptions = (*TEMPLATES, prompt), {}
    others = _means([ANYTHING, *distractors], templates, for_classifier)
    for name, one in cast.characters.items():
        *queries, anything = _means([one.kind, one.dressed, ANYTHING], TEMPLATES, for_detector)
        kind, whole, *rest = _means(_texts(one), templates, for_classifier)
        # A garment is also asked alone, since it adds little to a kind that already implies it.
        worn, alone = np.reshape(rest, (2, len(one.wears), len(kind)))
        garments = (worn - kind + alone - others[0]) / 2
        query, rivals = np.mean(queries, axis=0), _rivals(kind, others)
        descriptions[name] = Description(query, anything, kind, whole, garments, rivals)
    return descriptions


def detector_texts(cast: Cast) -> list[str]:
    texts = [text for one in cast.characters.values() for text in (one.kind, one.dressed)]
    return list(dict.fromkeys(PROBES + _sentences([*texts, ANYTHING], TEMPLATES)))


def classifier_texts(cast: Cast, prompt: str, distractors: Sequence[str]) -> list[str]:
    texts = [text for one in cast.characters.values() for text in _texts(one)]
    own = _sentences(texts, (*TEMPLATES, prompt))
    return list(dict.fromkeys(own + rival_texts(prompt, distractors)))


def rival_texts(prompt: str, distractors: Sequence[str]) -> list[str]:
    """Returns the classifier's sentences that are the same for every cast."""
    return _sentences([ANYTHING, *distractors], (*TEMPLATES, prompt))


def _rivals(kind: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Leaves out each distractor that would cancel the kind, as 'a dog' does 'a poodle'."""
    centred = np.vstack([kind, others]) - others.mean(axis=0)
    directions = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
    is_rival = directions[1:] @ directions[0] < SYNONYM
    is_rival[0] = True  # ANYTHING.
    return others[is_rival]


def _texts(character: Character) -> list[str]:
    worn = [f"{character.kind} wearing {garment}" for garment in character.wears]
    return [character.kind, character.dressed, *worn, *character.wears]


def _sentences(texts: list[str], templates: tuple[str, ...]) -> list[str]:
    return [template.replace("{}", text) for text in texts for template in templates]


def _means(texts: list[str], templates: tuple[str, ...], encode: Encoder) -> np.ndarray:
    return encode(_sentences(texts, templates)).reshape(len(texts), len(templates), -1).mean(axis=1)
