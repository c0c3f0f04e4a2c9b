"""The sentences that the models are asked about a cast, and the scorer that weighs the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit, softmax

from hideseek.models.prompts import Prompts
from hideseek.search.cast import Cast, Character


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
        return self.character_logits(self.classes.logits(embeddings))

    def character_logits(self, class_logits: np.ndarray) -> np.ndarray:
        count, probabilities = len(self.garments), softmax(class_logits, axis=1)
        either = probabilities[:, :count] + probabilities[:, count : 2 * count]
        return logit(either.clip(1e-12, 1 - 1e-12))

    def garment_directions(self) -> list[np.ndarray]:
        """Returns for each character a (dimensions, garments) matrix of attribute logits.

        A crop's product with it tells how much naming each garment raises the prompt's fit.
        """
        return [(own.embeddings[1:] - own.embeddings[0]).T for own in self.garments.values()]


def _descriptions(cast: Cast) -> list[str]:
    characters = cast.characters.values()
    return [one.kind for one in characters] + [one.dressed for one in characters]


def _class_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    return [template.replace("{}", text) for text in (*_descriptions(cast), *distractors)]


def _garment_texts(character: Character, template: str) -> list[str]:
    partly_dressed = [f"{character.kind} wearing {garment}" for garment in character.wears]
    return [template.replace("{}", text) for text in (character.kind, *partly_dressed)]
