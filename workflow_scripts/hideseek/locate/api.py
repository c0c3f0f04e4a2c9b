"""`hideseek.find` and `hideseek.draw`: the search of `locate`, from Python."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from hideseek.config import Settings, default_config, validate_config
from hideseek.errors import UserError, listing
from hideseek.io.parallel import MAX_THREADS
from hideseek.io.pictures import PictureInMemory
from hideseek.locate.drawing import draw_sightings
from hideseek.locate.inputs import Exemplars, Readers, list_pictures, read_examples, read_question
from hideseek.locate.outputs import Sighting, as_table, from_table, sightings_of
from hideseek.locate.searcher import Searcher, Target
from hideseek.models.runtime import load_backbone, load_classifier, load_detector, single_threaded

if TYPE_CHECKING:
    import pandas as pd

SETTINGS = (
    *("models", "detector", "classifier", "backbone", "device", "precision"),
    *("sightings", "threshold"),
    *("prompt", "distractors"),  # Spy-C's. They are accepted, and change nothing here.
)
THREADS = min(os.cpu_count() or 1, MAX_THREADS)


def find(
    pictures: Any,
    what: Any = None,
    *,
    like: Any = (),
    all: bool = False,
    threshold: float = 0.5,
    **settings: Any,
) -> "pd.DataFrame":
    """Finds things in pictures, and returns a table with the columns of `sightings.csv`.

    pictures: a picture, a folder, a zip, or a list of those. A picture is a path, a PIL image, or
        a uint8 array of shape (height, width) or (height, width, 3 or 4). Arrays are RGB or RGBA,
        so convert OpenCV's BGR first.
    what: a sentence, a list of sentences, or a cast as a dict or as the path of a YAML file.
    like: example pictures, or boxes (left, top, right, bottom) in the picture itself. With several
        characters, a dict from each name to its examples. They may be given without `what`.
    all: whether to return every confident sighting, in place of the best three.
    threshold: the confidence from which a sighting is confident.
    settings: models, detector, classifier, backbone, device, precision and sightings, as in
        config.yaml.

    The models stay loaded, and the work on the last few pictures is kept for the next question.
    """
    config = find_settings(settings | {"threshold": threshold}, all)
    results = search_pictures(list_pictures(pictures), what, like, config)
    return as_table(row for _, _, sightings in results for row in sightings)


def draw(picture: Any, sightings: "pd.DataFrame", threshold: float = 0.5) -> Image.Image:
    """Returns the picture with its rows of `find`'s table drawn on it.

    Sightings from `threshold` on get a bold box.
    """
    [(name, read), *others] = list_pictures(picture).items()
    names = set(sightings["picture"])
    is_file = isinstance(picture, str | os.PathLike)
    if others or (len(names) > 1 and not is_file):
        raise UserError("draw takes one picture. Give it with its own rows of the table.")
    own = sightings
    if is_file:
        # Rows of other files are left out, however the paths are spelled.
        mine = [each for each in names if os.path.realpath(each) == os.path.realpath(name)]
        has_files = len(names) > 1 or any(map(os.path.isfile, names))
        own = sightings[sightings["picture"].isin(mine)] if has_files else sightings
    return draw_sightings(read()[0], from_table(own), threshold)


def find_settings(given: dict[str, Any], all: bool) -> Settings:
    if unknown := set(given) - set(SETTINGS):
        raise UserError(f"find has no setting {listing(unknown)}. It has {listing(SETTINGS, 20)}.")
    return validate_config(default_config() | given | ({"sightings": "all"} if all else {}))


def search_pictures(
    pictures: Readers,
    what: Any,
    like: Any,
    config: Settings,
    unreadable: list[UserError] | None = None,
) -> Iterator[tuple[str, np.ndarray, list[Sighting]]]:
    """Yields each picture's name, pixels and sightings. `what` and `like` are as in `find`.

    If `unreadable` is a list, a picture that cannot be read adds its error to it, and is skipped.
    """
    cast, targets = read_question(what, like), None
    for name, read in pictures.items():
        try:
            picture = PictureInMemory(read()[0])
        except UserError as error:
            if unreadable is None:
                raise
            unreadable.append(error)
            continue
        with single_threaded():
            if targets is None:  # Only now, so that bad input is reported before the models load.
                examples = read_examples(like, cast, picture if len(pictures) == 1 else None)
                searcher = load_searcher(config)
                targets = {
                    one: Target(
                        searcher, None if what is None else words, examples.get(one, Exemplars())
                    )
                    for one, words in cast.characters.items()
                }
            found = searcher.find(picture, targets, config.sightings, config.threshold)
        yield name, picture.pixels, sightings_of(name, found, config.threshold)


def load_searcher(config: Settings) -> Searcher:
    """Returns the same searcher for as long as the models stay the same."""
    names = (config.model_for(role, "locate") for role in ("detector", "classifier", "backbone"))
    return _searcher(*names, config.device, config.precision)


@lru_cache(maxsize=1)
def _searcher(
    detector: str, classifier: str, backbone: str, device: str, precision: str
) -> Searcher:
    options = THREADS, device, precision
    return Searcher(
        load_detector(detector, *options),
        load_classifier(classifier, *options),
        lambda: load_backbone(backbone, *options),
    )
