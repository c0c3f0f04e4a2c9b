"""Spy-C's prompts for the detector and the classifier, and the editorial's score of a crop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit, softmax

from hideseek.search.cast import Cast, Character


class Prompts(NamedTuple):
    """Sentences with their (sentences, D) text embeddings."""

    texts: list[str]
    embeddings: np.ndarray

    @classmethod
    def of(cls, texts: list[str], encode: Callable[[list[str]], np.ndarray]) -> "Prompts":
        return cls(texts, encode(texts))

    def only(self, texts: list[str]) -> "Prompts":
        return Prompts(texts, self.embeddings[[self.texts.index(text) for text in texts]])

    def logits(self, embeddings: np.ndarray) -> np.ndarray:
        """Returns how well each sentence fits each image embedding, along a new last axis."""
        return embeddings.astype(float) @ self.embeddings.T


def detector_texts(cast: Cast) -> list[str]:
    return [*_descriptions(cast), "an animal"]


def classifier_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    garments = [text for one in cast.characters.values() for text in _garment_texts(one, template)]
    return list(dict.fromkeys(_class_texts(cast, template, distractors) + garments))


@dataclass(frozen=True)
class CastScorer:
    """Classifies crops among the characters and the distractors, without any examples."""

    classes: Prompts  # Every character plain, every character dressed, and then the distractors.
    garments: dict[str, Prompts]  # By character: plain, and then with each thing that it wears.

    @classmethod
    def of(cls, cast: Cast, template: str, distractors: Sequence[str], encoded: Prompts) -> Self:
        garments = {
            name: encoded.only(_garment_texts(character, template))
            for name, character in cast.characters.items()
        }
        return cls(encoded.only(_class_texts(cast, template, distractors)), garments)

    @property
    def characters(self) -> list[str]:
        return list(self.garments)

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        """Returns the logit that each crop shows each character, plain or dressed."""
        count, probabilities = len(self.garments), softmax(self.classes.logits(embeddings), axis=1)
        either = probabilities[:, :count] + probabilities[:, count : 2 * count]
        return logit(either.clip(1e-12, 1 - 1e-12))

    def species_prompts(self) -> np.ndarray:
        """Returns (characters, D): the mean of each one's plain and dressed prompt."""
        count = len(self.garments)
        return (self.classes.embeddings[:count] + self.classes.embeddings[count : 2 * count]) / 2

    def garment_prompts(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns what naming each garment adds to a prompt, (garments, D), and who wears it."""
        added = [own.embeddings[1:] - own.embeddings[0] for own in self.garments.values()]
        return np.vstack(added), np.repeat(range(len(added)), [len(own) for own in added])


def _descriptions(cast: Cast) -> list[str]:
    characters = cast.characters.values()
    return [one.kind for one in characters] + [one.dressed for one in characters]


def _class_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    return [template.replace("{}", text) for text in (*_descriptions(cast), *distractors)]


def _garment_texts(character: Character, template: str) -> list[str]:
    partly_dressed = [f"{character.kind} wearing {garment}" for garment in character.wears]
    return [template.replace("{}", text) for text in (character.kind, *partly_dressed)]
