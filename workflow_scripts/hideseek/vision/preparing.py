"""A model made ready for a run: fetched, converted, and with its prompts encoded."""

from pathlib import Path

import numpy as np

from hideseek.cache import Arrays, Cache
from hideseek.digests import digest
from hideseek.vision.cards import ModelCard
from hideseek.vision.prompts import Prompts


def prepare_model(
    name: str, role: str, texts: list[str], cache: str, local_files: str | None, code: str
) -> tuple[ModelCard, Prompts]:
    """Remembered, since this follows every change of the data and loading takes seconds."""
    memory, key = Cache(Path(cache), "models", code), digest(name, role, texts, local_files)
    prepared = memory.read(key)
    if prepared is None or not _card(prepared).is_converted():
        prepared = _prepare(name, role, texts)
        memory.write(key, prepared)
    return _card(prepared), Prompts(texts, prepared["embeddings"])


def _card(prepared: Arrays) -> ModelCard:
    return ModelCard.model_validate_json(prepared["card"].item())


def _prepare(name: str, role: str, texts: list[str]) -> Arrays:
    # Imported late: torch and transformers are most of those seconds.
    from hideseek.vision.converting import convert
    from hideseek.vision.pretrained import load_pretrained

    model = load_pretrained(name, role)
    embeddings = model.embed_texts(texts)
    return {"card": np.array(convert(model).model_dump_json()), "embeddings": embeddings}
