"""Decodes a text file from whichever encoding an editor or a spreadsheet saved it in."""

import logging
import re

import chardet

from hideseek.errors import listing

log = logging.getLogger(__name__)

# NUL, zero-width spaces and stray byte-order marks.
INVISIBLE = re.compile("[\x00\u200b\u2060\ufeff]")
ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
# A lone accent or currency sign fits many encodings, of which Windows-1252 is by far the commonest.
PRIOR = {"cp1252": 0.02}


def decode_text(content: bytes, file: str) -> str:
    """Detects the encoding and decodes. Returns an empty string for a file that is not text."""
    sample = _non_ascii_cells(content)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, encoding_era=ERAS, prefer_superset=True, compat_names=False
    )
    best = max(guesses, key=lambda one: one["confidence"] + PRIOR.get(str(one["encoding"]), 0))
    if not (encoding := best["encoding"]):
        return ""
    if not encoding.startswith("utf"):
        examples = listing(sample.decode(encoding, "replace").split(), most=8)
        log.warning(
            "%s is not in UTF-8, and was read as %s: %s. If that is garbled, save it as UTF-8.",
            *(file, encoding, examples),
        )
    return INVISIBLE.sub("", content.decode(encoding, "replace"))


def _non_ascii_cells(content: bytes) -> bytes:
    """Returns the distinct non-ASCII cells. Mostly ASCII input makes chardet less accurate."""
    if content.count(b"\0") > len(content) / 8:  # UTF-16 cannot be cut at single bytes.
        return content
    cells = dict.fromkeys(re.findall(rb"[^,;\t\r\n\0]+", b"" if content.isascii() else content))
    sample = b" ".join(cell for cell in cells if not cell.isascii())
    return sample and sample + b"\n"
