"""Sentences with their text embeddings."""

from pathlib import Path
from typing import NamedTuple

import numpy as np


class Prompts(NamedTuple):
    texts: list[str]
    embeddings: np.ndarray

    def only(self, texts: list[str]) -> "Prompts":
        return Prompts(texts, self.embeddings[[self.texts.index(text) for text in texts]])

    def logits(self, embeddings: np.ndarray) -> np.ndarray:
        """Returns how well each sentence fits each image embedding, along a new last axis."""
        return embeddings.astype(float) @ self.embeddings.T


def write_prompts(prompts: Prompts, path: Path | str) -> None:
    np.savez(path, texts=prompts.texts, embeddings=prompts.embeddings)


def read_prompts(path: Path | str) -> Prompts:
    with np.load(path) as stored:
        return Prompts(stored["texts"].tolist(), stored["embeddings"])
