"""Text files in the encodings that editors and spreadsheets save."""

import math
import re

import charset_normalizer

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What exports and web pages leave behind: NUL, zero-width spaces and stray byte-order marks.
INVISIBLE = re.compile("[\x00\u200b\u2060\ufeff]")


def decode_text(content: bytes) -> str:
    """Empty for a file that is not text."""
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    # On short files the library's ranking can put a garbled reading above valid UTF-8.
    best = min(readings, key=lambda one: "utf_8" not in one.could_be_from_charset, default="")
    return INVISIBLE.sub("", str(best))
