"""The sentences that the models are asked about each character."""

from collections.abc import Sequence

from hideseek.io.names import words
from hideseek.search import prompts
from hideseek.search.cast import Cast


def detector_texts(cast: Cast) -> list[str]:
    return prompts.detector_texts(cast)


def classifier_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    return prompts.classifier_texts(cast, template, distractors)


def unlike_the_cast(distractors: Sequence[str], cast: Cast) -> list[str]:
    """Leaves out each distractor that would cancel a character, as 'a dog' does 'a pink dog'."""
    named = {word for one in cast.characters.values() for word in words(one.kind)}
    return [text for text in distractors if named.isdisjoint(words(text)[-1:])]
