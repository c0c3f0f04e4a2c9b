"""Splits a character's description into its kind and its attributes, and encodes them.

A colour can change a noun's meaning to the models: 'a red drum' is a fish. So the kind is also
encoded without its colour, and the colour and each garment are scored separately.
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
AFTER_SUBJECT = r"( (?:(?:\w+ )?(?:an?|the)|with|in|on|of) )"


class Description:
    """One character's text embeddings, for the detector and for the classifier.

    The classifier's are computed on first use, since most photographs need none.
    """

    def __init__(self, character: Character, detector: Detector, classifier: Classifier) -> None:
        self._classifier = classifier
        character = character.model_copy(update={"kind": with_article(character.kind)})
        subject, _, worn = character.kind.partition(" wearing ")
        self.kind, self.colour = split_colour(subject, detector)
        self.garments = [*filter(None, [worn]), *character.wears]
        self._texts = [self.kind, character.dressed]
        self.word_count = len(character.dressed.split())
        sentences = [one.replace("{}", text) for text in self._texts for one in DETECTOR_TEMPLATES]
        # (2, D): the kind alone, and the whole description.
        self.queries = detector.encode(sentences).reshape(2, len(DETECTOR_TEMPLATES), -1).mean(1)

    @property
    def attributes(self) -> list[str]:
        """The names of the attribute scores that `score` returns."""
        return ["colour"] * bool(self.colour) + ["garment"] * bool(self.garments)

    def score(self, embeddings: np.ndarray) -> dict[str, np.ndarray]:
        """Returns (N,) scores of (N, D) crop embeddings, in standard deviations of their logits.

        The deviation is taken over the vocabulary. `crop_z` scores the kind or the whole
        description, whichever is higher. `colour` scores the colour, and `garment` the
        lowest-scoring garment. A negative attribute score means that the attribute is absent.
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
        """The text directions of the colour (1, D) and of the garments (garments, D)."""
        directions = {}
        if self.colour:
            coloured, plain = self._encode([f"a {self.colour} thing", "a thing"])
            directions["colour"] = (coloured - plain)[None]
        if self.garments:
            anything = self._classifier.vocabulary.mean(axis=0)
            garments, kind = self._encode(self.garments) - anything, self._prompts[0] - anything
            # Orthogonal to the kind, so that a high score for the kind raises no garment's.
            along = np.outer(garments @ kind, kind) / (kind @ kind + 1e-9)
            directions["garment"] = garments - along
        return directions

    def _encode(self, texts: list[str]) -> np.ndarray:
        template = self._classifier.VOCABULARY_TEMPLATE
        return self._classifier.encode([template.replace("{}", text) for text in texts])


def with_article(text: str) -> str:
    """Starts a text with 'a' or 'an' in lower case. The detector does far worse on a bare noun."""
    rest = re.sub(r"^(an?|the) ", "", " ".join(text.lower().split()))
    return f"{'an' if rest.startswith(tuple('aeiou')) else 'a'} {rest}"


def split_colour(text: str, detector: Detector) -> tuple[str, str]:
    """Returns the text without its subject's colour, and that colour.

    'an orange and white cat with red eyes' gives 'a cat with red eyes' and 'orange and white'.
    Colour words are recognised by their text embeddings. Only those before the subject's last word
    count, so 'an orange on a table' has none.
    """
    subject, *rest = re.split(AFTER_SUBJECT, text, maxsplit=1)
    words = [word for word in re.findall(r"(\w+)\W+(?=\w)", subject) if len(word) > 2]
    if not words:
        return text, ""
    phrase, vocabulary = detector.encode([COLOUR_PHRASE]), detector.vocabulary
    is_colour = z_scores(detector.encode(words), phrase, vocabulary)[:, 0] >= MIN_COLOUR_Z
    if not is_colour.any():
        return text, ""
    colour = f"(?:{'|'.join(np.compress(is_colour, words))})"
    run = rf"\b({colour}(?:(?:\W+and)?\W+{colour})*)\W+(?=\w)"
    [before, colours, after] = re.split(run, subject, maxsplit=1)
    return with_article("".join([before, after, *rest])), colours
