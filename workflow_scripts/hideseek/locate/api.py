"""`hideseek.find` and `hideseek.draw`: the search of `locate`, for one picture and from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import ValidationError

from hideseek.config import default_config, validate_config
from hideseek.errors import UserError, describe_invalid, listing
from hideseek.io.parallel import MAX_THREADS
from hideseek.io.pictures import PictureInMemory
from hideseek.io.pixels import as_shown, decode, decode_with_alpha
from hideseek.locate.deciding import best_sightings
from hideseek.locate.drawing import draw_sightings
from hideseek.locate.outputs import sightings_table
from hideseek.locate.session import MODEL_SETTINGS, Session
from hideseek.locate.sprites import figure_in
from hideseek.search.cast import Cast, Character, read_cast

AnyPicture = str | os.PathLike | Image.Image | np.ndarray
SETTINGS = (*MODEL_SETTINGS, "prompt", "distractors", "sightings")
THREADS = min(os.cpu_count() or 1, MAX_THREADS)

_session: Session | None = None


def find(
    picture: AnyPicture,
    what: str | Sequence[str] | Mapping[str, Any] | Cast | Path,
    *,
    like: AnyPicture | Sequence[AnyPicture] | Mapping[str, Any] = (),
    all: bool = False,
    models: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Finds things in a picture, and returns a table with the columns of `sightings.csv`.

    `picture` is a path, a PIL image or an array of bytes. `what` is a sentence, a list of them, or
    a cast: its file's path, or its content as a dict. `like` has example pictures, by name if there
    are several characters. With `all`, every confident sighting is returned, and not the best
    three. `models` and the other `settings` are those of config.yaml.

    The models stay loaded, and the work on the last few pictures is kept for the next question.
    """
    if unknown := set(settings) - set(SETTINGS):
        raise UserError(f"find has no setting {listing(unknown)}. It has {listing(SETTINGS)}.")
    settings |= ({"models": models} if models else {}) | ({"sightings": "all"} if all else {})
    config, cast = validate_config(default_config() | settings), _as_cast(what)
    loaded, figures = PictureInMemory(_pixels(picture)), _figures(like, cast)
    global _session
    if _session is None or not _session.suits(config):
        _session = Session(config, loaded, THREADS)
    candidates = _session.locator(cast, config, figures).candidates(loaded, config.sightings)
    found = best_sightings(candidates, config.sightings)
    name = str(picture) if isinstance(picture, str | os.PathLike) else "picture"
    return sightings_table([found.assign(picture=name)], [name])


def draw(picture: AnyPicture, sightings: pd.DataFrame) -> Image.Image:
    """Returns the picture with what `find` found drawn on it. A notebook shows it inline."""
    return draw_sightings(_pixels(picture), sightings)


def _as_cast(what: Any) -> Cast:
    if isinstance(what, Cast):
        return what
    if isinstance(what, Path) or (isinstance(what, str) and what.endswith((".yaml", ".yml"))):
        return read_cast(what)
    if not isinstance(what, Mapping):
        what = {text: text for text in ([what] if isinstance(what, str) else what)}
    characters = what.get("characters", what)
    try:
        return Cast(
            characters={
                name: Character(kind=one) if isinstance(one, str) else one
                for name, one in characters.items()
            }
        )
    except ValidationError as error:
        problem = describe_invalid(error)
        raise UserError(f"Say what to find, such as 'a red car':\n{problem}") from error


def _figures(like: Any, cast: Cast) -> dict[str, list[np.ndarray]]:
    by_name = like if isinstance(like, Mapping) else {None: like}
    figures = {}
    for name, pictures in by_name.items():
        examples = [pictures] if isinstance(pictures, AnyPicture) else list(pictures)
        if not examples:
            continue
        if name is None and len(cast.characters) == 1:
            [name] = cast.characters
        if name not in cast.characters:
            raise UserError(
                f"Say whom each example shows, as like={{NAME: [PICTURE]}}, with NAME among "
                f"{listing(cast.characters)}."
            )
        figures[name] = [figure_in(*_with_alpha(one), f"of {name}") for one in examples]
    return figures


def _pixels(picture: AnyPicture) -> np.ndarray:
    if isinstance(picture, str | os.PathLike):
        return decode(_content(picture), str(picture))
    return _with_alpha(picture)[0]


def _with_alpha(picture: AnyPicture) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(picture, str | os.PathLike):
        return decode_with_alpha(_content(picture), str(picture))
    if isinstance(picture, Image.Image):
        return as_shown(picture)
    array = np.asarray(picture)
    has_channels = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if array.dtype != np.uint8 or not has_channels or not array.size:
        raise UserError(
            f"The picture is an array of {array.dtype} with the shape {array.shape}. "
            "Give uint8 from 0 to 255, as (height, width) or (height, width, 3 or 4)."
        )
    return as_shown(Image.fromarray(array))


def _content(path: str | os.PathLike) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
