"""Normalises names and ids, so that different spellings of one compare equal."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hideseek.errors import UserError, listing

ANY_SUFFIX = ("",)
# The formats that are read, by Pillow's name for each, with the suffixes that their files have.
PICTURE_FORMATS = {
    "PNG": (".png", ".apng"),
    "JPEG": (".jpg", ".jpeg", ".jfif", ".jpe", ".jif", ".pjpeg", ".pjp", ".mpo"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "JPEG2000": (".jp2", ".j2k"),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
}
PICTURE_SUFFIXES = tuple(suffix for suffixes in PICTURE_FORMATS.values() for suffix in suffixes)
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
BLANKS = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", "?"}
AXES = [("x", "y"), ("lon", "lat"), ("lng", "lat"), ("longitude", "latitude")]


def fold(text: str) -> str:
    """Normalises case, accents and separators: 'Raton Laveur' becomes 'raton_laveur'.

    Signs are kept, so '-1' differs from '1', and 'A+' from 'A-'.
    """
    # Only Latin letters lose their accents: й is not a kind of и.
    plain = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text).casefold())
    plain = unicodedata.normalize("NFC", plain).strip()
    plain = re.sub(r"(?<=[^\W\d])\.$", "", plain)  # A full stop after a word.
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "_", plain)


def words(text: str) -> list[str]:
    """Splits a name into words and numbers: 'XTrain_2.csv' has x, train, 2 and csv."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text)
    return re.findall(r"[^\W\d_]+|\d+", fold(spaced))


def pairs_by_name(header: Mapping[str, str]) -> list[tuple[str, str]]:
    """Pairs columns whose names differ only in the axis, such as X1 and Y1, or posx and posy."""
    by_words = {" ".join(words(spelling)): column for column, spelling in header.items()}
    pairs = []
    for name, column in by_words.items():
        partners = [
            name[: axis.start()] + y + name[axis.end() :]
            for x, y in AXES
            for axis in re.finditer(rf"\b{x}|{x}\b", name)
        ]
        pairs += [(column, by_words[partner]) for partner in partners if partner in by_words][:1]
    return pairs


def split_id(text: str) -> tuple[str, str]:
    """Splits an id like 'test_0016.png' into prefix and number. Other ids have no prefix."""
    stem = fold(text)
    if stem.endswith(PICTURE_SUFFIXES):
        stem = stem.rpartition(".")[0]
    # Spreadsheets turn 16 into 16.0.
    numbered = re.fullmatch(r"(\D*?)_*0*(\d+)(?:[.,]0+)?", stem)
    return (numbered[1], numbered[2]) if numbered else ("", stem)


def id_keys(ids: Iterable[str]) -> list[str]:
    """Returns a key for each id, the same for 16 and test_0016.png.

    A prefix is part of the key only if the ids have several different ones.
    """
    parts = [split_id(text) for text in ids]
    prefixes = {prefix for prefix, _ in parts if prefix}
    return [f"{prefix}{number}" if len(prefixes) > 1 else number for prefix, number in parts]


def unique_id_keys(ids: Sequence[str], file: str) -> list[str]:
    keys = id_keys(ids)
    if "" in keys:
        raise UserError(f"{file}: data row {keys.index('') + 1} has no id. Give it one.")
    counts = Counter(keys)
    repeated = {text: None for text, key in zip(ids, keys, strict=True) if counts[key] > 1}
    if repeated:
        raise UserError(f"{file}: an id is used twice: {listing(repeated)}. Keep one row for each.")
    return keys


def key_order(key: str) -> tuple[int, str]:
    """A sort key that puts '9' before '10'."""
    return len(key), key
