"""Making a model ready for a run: fetching it, converting it, and encoding its prompts."""

from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.models.cards import ModelCard
from hideseek.models.prompts import Prompts
from hideseek.models.sentences import embed_sentences


def prepare_model(
    name: str, role: str, texts: list[str], local_files: str | None
) -> tuple[ModelCard, Prompts]:
    """The result is remembered for all of the user's runs, since loading a model takes seconds."""
    name = str(Path(name).resolve()) if local_files else name
    memory = Cache(user_cache_path("hideseek"), "prompts", code_digest(__file__))
    key = digest(name, role, texts, local_files)
    prepared = memory.read(key)
    if prepared is None or not _card(prepared).is_converted():
        prepared = _prepare(name, role, texts)
        memory.write(key, prepared)
    return _card(prepared), Prompts(texts, prepared["embeddings"])


def _card(prepared: Arrays) -> ModelCard:
    return ModelCard.model_validate_json(prepared["card"].item())


def _prepare(name: str, role: str, texts: list[str]) -> Arrays:
    # Imported late: torch and transformers are most of those seconds.
    from huggingface_hub import try_to_load_from_cache

    from hideseek.models.converting import convert
    from hideseek.models.pretrained import load_pretrained
    from hideseek.models.resnet import convert_backbone

    model = None if role == "backbone" else load_pretrained(name, role)
    card = convert_backbone(name) if model is None else convert(model)
    if not Path(name).is_dir():
        card.revision = Path(str(try_to_load_from_cache(name, "config.json"))).parent.name
    embeddings = embed_sentences(card, texts, lambda: model)
    return {"card": np.array(card.model_dump_json()), "embeddings": embeddings}
