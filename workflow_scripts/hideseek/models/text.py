"""Encodes sentences without torch, and keeps their embeddings in the user's cache folder."""

import logging
import string
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hideseek.io.cache import Cache
from hideseek.io.digests import digest
from hideseek.io.files import read_json
from hideseek.models.cpu import CpuEngine
from hideseek.models.specs import ModelSpec, converted_folder, user_cache

log = logging.getLogger(__name__)

# A converted model has the options, and one of the two tokenizers.
OPTIONS_FILE, SENTENCEPIECE_FILE, TOKENIZER_FILE = "text.json", "tokenizer.model", "tokenizer.json"
MANY_SENTENCES = 100  # Encoding this many takes long enough to deserve a notice.


class TextOptions(NamedTuple):
    max_tokens: int
    pad_id: int | None  # SigLIP was trained with padded input. The others ignore padding.
    strips_punctuation: bool  # As the first SigLIP's tokenizer does.
    scale: float  # The length of an embedding.


class Tokenizer:
    """A converted model's tokenizer."""

    def __init__(self, folder: Path) -> None:
        self.options = TextOptions(**read_json(folder / OPTIONS_FILE))
        self._encode = _load_tokenizer(folder)

    def parts(self, text: str) -> list[str]:
        """Splits a text between words, into parts that each fit the model."""
        parts = text.split()[:1] or [""]
        for word in text.split()[1:]:
            if len(self._all_ids(f"{parts[-1]} {word}")) <= self.options.max_tokens:
                parts[-1] += f" {word}"
            else:
                parts.append(word)
        return parts

    def ids(self, part: str) -> np.ndarray:
        """Returns the (tokens,) ids. A single word that is too long is truncated."""
        *ids, end = self._all_ids(part)
        ids = [*ids[: self.options.max_tokens - 1], end]
        if self.options.pad_id is not None:
            ids += [self.options.pad_id] * (self.options.max_tokens - len(ids))
        return np.array(ids, np.int64)

    def _all_ids(self, text: str) -> list[int]:
        if self.options.strips_punctuation:
            text = " ".join(text.translate(str.maketrans("", "", string.punctuation)).split())
        # Every supported model was trained on lower case. Tokenizers reject lone surrogates.
        return self._encode(text.lower().encode(errors="replace").decode())


class TextEncoder:
    """Loads the tokenizer and the graph only for a sentence that is not in the cache."""

    def __init__(self, spec: ModelSpec, threads: int) -> None:
        self._spec, self._threads = spec, threads

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Returns (texts, dimensions). A text that is too long gets the mean of its parts."""
        cache = Cache(user_cache(), "sentences", self._spec.key)
        entries = {text: cache.read(digest(text)) or {} for text in texts}
        if new := [text for text, entry in entries.items() if not entry]:
            for text, embedding in zip(new, self._compute(new), strict=True):
                entries[text] = {"embedding": embedding}
                cache.write(digest(text), entries[text])
        return np.array([entries[text]["embedding"] for text in texts])

    def _compute(self, texts: list[str]) -> list[np.ndarray]:
        tokenizer, role = self._tokenizer, self._spec.role
        if len(texts) >= MANY_SENTENCES:
            log.warning("Encoding %d sentences for the %s. This is done once.", len(texts), role)
        parts = [tokenizer.parts(text) for text in texts]
        outputs = iter(self._engine([tokenizer.ids(part) for own in parts for part in own]))
        embeddings = []
        for own in parts:
            if len(own) > 1:
                limit = f"The {role} reads {tokenizer.options.max_tokens} tokens at a time"
                log.info("%s, so it is asked in parts: %s", limit, " | ".join(own))
            total = np.sum([next(outputs)[0] for _ in own], axis=0)
            embeddings.append(total / np.linalg.norm(total) * tokenizer.options.scale)
        return embeddings

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(converted_folder(self._spec))

    @cached_property
    def _engine(self) -> CpuEngine:
        return CpuEngine(converted_folder(self._spec) / "text.onnx", self._threads)


def _load_tokenizer(folder: Path) -> Callable[[str], list[int]]:
    if (folder / SENTENCEPIECE_FILE).exists():
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_proto=(folder / SENTENCEPIECE_FILE).read_bytes())
        return lambda text: pieces.encode(text, add_eos=True)
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_buffer((folder / TOKENIZER_FILE).read_bytes())
    return lambda text: tokenizer.encode(text).ids
