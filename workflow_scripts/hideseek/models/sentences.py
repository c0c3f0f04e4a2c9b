"""Encoding each sentence once for all of the user's runs, so that a reworded cast costs little."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import digest
from hideseek.io.names import ANY_SUFFIX
from hideseek.io.sources import fingerprint
from hideseek.models.cards import ModelCard


def embed_sentences(card: ModelCard, texts: list[str], get_model: Callable[[], Any]) -> np.ndarray:
    """The model is asked for only if a sentence is new."""
    # The card's key covers the weights and the encoding's code, but not the tokenizer.
    tokenizer = card.revision, fingerprint(card.name, ANY_SUFFIX)
    memory = Cache(user_cache_path("hideseek"), "sentences", card.key, tokenizer)

    def embed(text: str) -> Arrays:
        # Alone, since a batch's other sentences could change the rounding.
        return {"embedding": get_model().embed_texts([text])[0]}

    return np.array([memory.get(digest(text), partial(embed, text))["embedding"] for text in texts])
