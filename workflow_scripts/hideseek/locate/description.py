"""Splits a character's description into its kind and its attributes, and encodes them.

A colour can change what a noun means to the models: 'a red drum' is a fish. So the kind is also
asked without its colours, and each colour and garment is scored by itself.
"""

import re
from functools import cached_property

import numpy as np

from hideseek.models.runtime import Classifier, Detector
from hideseek.models.vocabulary import z_scores
from hideseek.search.cast import Character

DETECTOR_TEMPLATES = ("{}", "a photo of {}")
# A word is a colour if it is this much closer to the phrase than to the vocabulary, as a z-score.
COLOUR_PHRASE, MIN_COLOUR_Z = "a plain color", 1.5


class Description:
    """The classifier's sentences are encoded on first use, since most photographs need none."""

    def __init__(self, character: Character, detector: Detector, classifier: Classifier) -> None:
        self._classifier = classifier
        subject, _, worn = character.kind.partition(" wearing ")
        self.kind, self.colours = split_colours(subject, detector)
        self.garments = [*filter(None, [worn]), *character.wears]
        self._subject, self._texts = subject, [self.kind, character.dressed]
        sentences = [one.replace("{}", text) for text in self._texts for one in DETECTOR_TEMPLATES]
        # (2, D): the kind alone, and the whole description.
        self.queries = detector.encode(sentences).reshape(2, len(DETECTOR_TEMPLATES), -1).mean(1)

    @property
    def attributes(self) -> list[str]:
        """The names of the attribute scores that `score` returns."""
        return ["colour"] * bool(self.colours) + ["garment"] * bool(self.garments)

    def score(self, embeddings: np.ndarray) -> dict[str, np.ndarray]:
        """Scores (N, D) crop embeddings, in standard deviations of their vocabulary logits.

        `crop_z` is the fit to the kind or to the whole description, whichever is better. `colour`
        and `garment`, if there are any, are the fit to the worst one. Negative means false.
        """
        vocabulary = self._classifier.vocabulary
        scores = {"crop_z": z_scores(embeddings, self._prompts, vocabulary).max(axis=1)}
        spread = (embeddings @ vocabulary.T).std(axis=1).clip(min=1e-12)
        for name, directions in self._directions.items():
            scores[name] = (embeddings @ directions.T).min(axis=1) / spread
        return scores

    @cached_property
    def _prompts(self) -> np.ndarray:
        return self._encode(self._texts)

    @cached_property
    def _directions(self) -> dict[str, np.ndarray]:
        """Has an (attributes, D) array for the colours, and one for the garments."""
        directions = {}
        if self.colours:
            alone = [f"a {colour} thing" for colour in self.colours]
            directions["colour"] = self._attributes(alone, [self._subject] * len(alone))
        if self.garments:
            worn = [f"{self.kind} wearing {garment}" for garment in self.garments]
            directions["garment"] = self._attributes(self.garments, worn)
        return directions

    def _attributes(self, alone: list[str], with_kind: list[str]) -> np.ndarray:
        """Returns what each attribute adds to 'a thing' and to the kind, orthogonal to the kind."""
        kind = self._prompts[0]
        added = self._encode(alone) - self._encode(["a thing"]) + self._encode(with_kind) - kind
        axis = kind - self._classifier.vocabulary.mean(axis=0)
        return added - np.outer(added @ axis, axis) / max(axis @ axis, 1e-12)

    def _encode(self, texts: list[str]) -> np.ndarray:
        template = self._classifier.VOCABULARY_TEMPLATE
        return self._classifier.encode([template.replace("{}", text) for text in texts])


def split_colours(text: str, detector: Detector) -> tuple[str, list[str]]:
    """Turns 'an orange and white cat' into 'a cat' and ['orange and white'].

    The detector's text encoder tells which words are colours. The last word is always the kind's.
    """
    words = [word for word in re.findall(r"(\w+)\W+(?=\w)", text) if len(word) > 2]
    if not words:
        return text, []
    phrase, vocabulary = detector.encode([COLOUR_PHRASE]), detector.vocabulary
    is_colour = z_scores(detector.encode(words), phrase, vocabulary)[:, 0] >= MIN_COLOUR_Z
    if not is_colour.any():
        return text, []
    colour = f"(?:{'|'.join(np.compress(is_colour, words))})"
    run = rf"\b({colour}(?:(?:\W+and)?\W+{colour})*)\W+(?=\w)"
    kind = re.sub(run, "", text)
    kind = re.sub(r"\ban? (?=(\w))", lambda at: "an " if at[1] in "aeiou" else "a ", kind)
    return kind, re.findall(run, text)
