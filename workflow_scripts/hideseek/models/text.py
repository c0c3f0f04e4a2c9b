"""Encoding one sentence after another, for a session that goes on asking."""

from functools import cached_property
from typing import Any

import numpy as np

from hideseek.io.names import ANY_SUFFIX
from hideseek.io.sources import fingerprint
from hideseek.models.cards import ModelCard
from hideseek.models.preparing import prepare_model
from hideseek.models.sentences import embed_sentences


class TextEncoder:
    """Keeps a model's text half loaded, and remembers the sentences that it has encoded."""

    def __init__(self, name: str, role: str, usual: list[str]) -> None:
        self._name = name
        self.card, prompts = prepare_model(name, role, usual, fingerprint(name, ANY_SUFFIX))
        self._known = dict(zip(*prompts, strict=True))

    def encode(self, texts: list[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(
                zip(new, embed_sentences(self.card, new, lambda: self._model), strict=True)
            )
        return np.array([self._known[text] for text in texts])

    @cached_property
    def _model(self) -> Any:
        from hideseek.models.pretrained import load_pretrained  # Only this waits for torch.

        model = load_pretrained(self._name, self.card.role, revision=self.card.revision)
        del model.towers.vision_model
        return model


def prepare_backbone(name: str) -> ModelCard:
    return prepare_model(name, "backbone", [], fingerprint(name, ANY_SUFFIX))[0]
