"""Sentences with their text embeddings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Prompts(NamedTuple):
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
