"""Reads what `find` is given: pictures, folders, zips, lists, and examples."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.names import PICTURE_SUFFIXES, words
from hideseek.io.pictures import PictureInMemory
from hideseek.io.pixels import read_picture
from hideseek.io.sources import Source
from hideseek.search.cast import Cast, Character, as_cast
from hideseek.search.cutouts import cut_figure
from hideseek.search.geometry import clip, sizes

log = logging.getLogger(__name__)

EXAMPLE = "example"  # The character's name when no words are given.
MIN_BOX_SIDE = 3  # Pixels. A smaller box was probably given in fractions of the picture.

# Each picture's name, and a function that returns its pixels and alpha as `read_picture` does.
Readers = dict[str, Callable[[], tuple[np.ndarray, np.ndarray]]]


class Exemplars(NamedTuple):
    """One character's examples."""

    figures: Sequence[np.ndarray] = ()  # RGBA, from `as_figure`.
    boxes: Sequence[np.ndarray] = ()  # Each (4,), in the searched picture.


def list_pictures(pictures: Any) -> Readers:
    """Lists the pictures without decoding them.

    A file's name is its path. A picture in memory is 'picture', or 'picture INDEX' in a list.
    """
    if not _is_list(pictures):
        return _readers(pictures, "picture")
    readers: Readers = {}
    for index, picture in enumerate(pictures):
        readers |= _readers(picture, f"picture {index}")
    if not readers:
        raise UserError("The list of pictures is empty. Check the path or the pattern.")
    return readers


def picture_files(source: Source) -> list[str]:
    """Lists a source's pictures, 9.png before 10.png, and reports the files that are left out."""
    files = source.names(PICTURE_SUFFIXES)
    if not files:
        raise UserError(f"{source.location} has no picture. Add some.{source.left_out()}")
    if reasons := source.left_out():
        log.info(reasons.strip())
    _warn_of_zipped_namesakes(source, set(files))
    return sorted(files, key=lambda file: [w.zfill(20) if w.isdigit() else w for w in words(file)])


def read_question(what: Any, like: Any) -> Cast:
    """Returns the cast. Without `what`, its characters are those that `like` has examples of."""
    if what is not None:
        return as_cast(what)
    like = like if isinstance(like, Mapping) else {EXAMPLE: like}
    if not like or any(map(_is_empty, like.values())):
        raise UserError("Say what to find, such as 'a red car', or give an example in `like`.")
    return as_cast({name: Character(kind="an object") for name in like})


def read_examples(like: Any, cast: Cast, picture: PictureInMemory | None) -> dict[str, Exemplars]:
    """Returns each character's examples. Boxes lie in `picture`, if there is only one."""
    examples = {}
    for name, given in like.items() if isinstance(like, Mapping) else [(None, like)]:
        if _is_empty(given):
            continue
        if name is None and len(cast.characters) == 1:
            [name] = cast.characters
        if name not in cast.characters:
            raise UserError(
                f"Say whom each example shows, as like={{NAME: [PICTURE]}}, with NAME among "
                f"{listing(cast.characters)}."
            )
        items = list(given) if _is_list(given) and not _is_box(given) else [given]
        figures = [
            as_figure(*read(), file)
            for one in items
            if not _is_box(one)
            for file, read in _readers(one, f"an example of {name}").items()
        ]
        boxes = [_checked_box(one, picture) for one in items if _is_box(one)]
        examples[name] = Exemplars(figures, boxes)
    return examples


def as_figure(colours: np.ndarray, alpha: np.ndarray, name: str) -> np.ndarray:
    """Returns the figure in an example picture as RGBA, without its plain backdrop."""
    figure = cut_figure(colours, alpha)
    if figure is None:
        raise UserError(f"Nothing is to be seen in {name}. Replace it, or leave it out.")
    return figure


def _warn_of_zipped_namesakes(source: Source, files: set[str]) -> None:
    """Warns of zipped pictures that were skipped because a loose file has the same name."""
    for archive in source.names((".zip",)):
        with suppress(UserError):  # `left_out` names a zip that cannot be read.
            zipped = Source(str(source.location / archive), "pictures")
            names = zipped.names(PICTURE_SUFFIXES)
            if skipped := [name for name in names if f"{archive}/{name}" not in files]:
                log.warning(
                    "Skipped in %s, which seems to be unpacked already: %s. If those are other "
                    "pictures, unpack the zip into a folder of its own.",
                    *(zipped.location, listing(skipped, 5)),
                )


def _readers(picture: Any, name_in_memory: str) -> Readers:
    if not isinstance(picture, str | os.PathLike):
        return {name_in_memory: partial(read_picture, picture, name_in_memory)}
    # Not Path's methods, which raise on ~name and on a very long name. And a plain str, since
    # numpy's would be read as an array.
    path = str(os.path.expanduser(picture))  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise UserError(f"Cannot read {picture}: there is no such file or folder. Check the path.")
    if not Path(path).is_dir() and not path.lower().endswith(".zip"):
        return {_as_text(picture): partial(read_picture, path, _as_text(picture))}
    source = Source(path, "pictures")

    def read(file: str, name: str) -> tuple[np.ndarray, np.ndarray]:
        return read_picture(source.read(file), name)

    files = {_as_text(Path(picture, file)): file for file in picture_files(source)}
    return {name: partial(read, file, name) for name, file in files.items()}


def _as_text(path: str | os.PathLike) -> str:
    """Escapes the bytes of a path that are not UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _is_list(value: Any) -> bool:
    """Tells a list of pictures from one picture. Text, bytes, files and arrays count as one."""
    is_one = isinstance(value, str | bytes | bytearray | memoryview) or hasattr(value, "read")
    return isinstance(value, Iterable) and not is_one and getattr(value, "ndim", 1) == 1


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)


def _is_box(value: Any) -> bool:
    is_row = isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1
    return is_row and all(isinstance(one, Real) for one in value)


def _checked_box(given: Sequence[float], picture: PictureInMemory | None) -> np.ndarray:
    if picture is None:
        raise UserError(
            "A box is an example in one picture. To search several, cut it out and give that."
        )
    height, width = picture.pixels.shape[:2]
    if len(given) == 4 and all(map(math.isfinite, given)):
        box = clip(np.round(np.array(given, float)), width, height).astype(int)
        if sizes(box).min() >= MIN_BOX_SIDE:
            return box
    raise UserError(
        f"{listing(given)} is not a box in a picture of {width} x {height}. "
        "Give left, top, right and bottom, in pixels."
    )
