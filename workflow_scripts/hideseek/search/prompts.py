"""The sentences that the models compare pictures with."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from hideseek.search.cast import Cast, Character


class Prompts(NamedTuple):
    texts: list[str]
    embeddings: np.ndarray

    def only(self, texts: list[str]) -> "Prompts":
        return Prompts(texts, self.embeddings[[self.texts.index(text) for text in texts]])


def _descriptions(cast: Cast) -> list[str]:
    """Every character plain, then every character dressed. `character_chances` relies on it."""
    characters = cast.characters.values()
    return [one.kind for one in characters] + [one.dressed for one in characters]


def detector_texts(cast: Cast) -> list[str]:
    return [*_descriptions(cast), "an animal"]


def rival_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    """What a crop may show."""
    return [template.replace("{}", text) for text in (*_descriptions(cast), *distractors)]


def garment_texts(character: Character, template: str) -> list[str]:
    """The character plain, then with each one thing that it wears."""
    partly_dressed = [f"{character.kind} wearing {garment}" for garment in character.wears]
    return [template.replace("{}", text) for text in (character.kind, *partly_dressed)]


def classifier_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    garments = [text for one in cast.characters.values() for text in garment_texts(one, template)]
    return list(dict.fromkeys(rival_texts(cast, template, distractors) + garments))


def character_chances(embeddings: np.ndarray, prompts: Prompts, characters: int) -> np.ndarray:
    """For each crop and character: P(it is that character, plain or dressed)."""
    logits = embeddings.astype(float) @ prompts.embeddings.T
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances = odds / odds.sum(axis=1, keepdims=True)
    return chances[:, :characters] + chances[:, characters : 2 * characters]


def character_odds(embeddings: np.ndarray, prompts: Prompts, characters: int) -> np.ndarray:
    """The same as log-odds, which still tell crops apart where the chances are all but 1."""
    return logit(character_chances(embeddings, prompts, characters).clip(1e-12, 1 - 1e-12))


def write_prompts(prompts: Prompts, path: Path | str) -> None:
    np.savez(path, texts=prompts.texts, embeddings=prompts.embeddings)


def read_prompts(path: Path | str) -> Prompts:
    with np.load(path) as stored:
        return Prompts(stored["texts"].tolist(), stored["embeddings"])
