"""Standardises logits against those of 200 ImageNet nouns, which removes a model's scale."""

from pathlib import Path

import numpy as np


def vocabulary_texts(template: str = "{}") -> list[str]:
    """Returns each noun with its article, in the place of the template's braces."""
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    nouns = [line for line in lines if not line.startswith("#")]
    return [template.replace("{}", f"{'an' if n[0] in 'aeiou' else 'a'} {n}") for n in nouns]


def z_scores(embeddings: np.ndarray, queries: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """Standardises each crop's logits for the queries by its own logits for the vocabulary.

    Takes (crops, dimensions), (queries, dimensions) and (nouns, dimensions) embeddings, and
    returns (crops, queries).
    """
    embeddings = embeddings.astype(float)
    usual = embeddings @ vocabulary.T
    mean, spread = usual.mean(axis=1, keepdims=True), usual.std(axis=1, keepdims=True)
    return (embeddings @ queries.T - mean) / spread.clip(min=1e-12)
