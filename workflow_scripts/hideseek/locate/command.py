"""`hideseek find`: one question about one picture, from the command line."""

import argparse
import logging
import sys
from itertools import count
from pathlib import Path
from typing import Any

from hideseek.config import MODEL_PAIRS
from hideseek.errors import UserError


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("hideseek find", description="Find something in a picture.")
    parser.add_argument("picture", type=Path)
    parser.add_argument("sentence", nargs="+", help="what to find, in quotes")
    parser.add_argument("--like", action="append", default=[], metavar="FILE", help="an example")
    parser.add_argument("--all", action="store_true", help="every confident sighting, not three")
    parser.add_argument("--models", choices=MODEL_PAIRS, help="owlvit-siglip is the faster")
    parser.add_argument("--config", nargs="+", default=[], metavar="KEY=VALUE", help="settings")
    options = parser.parse_args(arguments)
    from hideseek.locate.api import draw, find  # Here, so that --help is instant.

    log = logging.getLogger("hideseek")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    settings: dict[str, Any] = dict(setting.partition("=")[::2] for setting in options.config)
    sentence, drawing = " ".join(options.sentence), _unused_name(options.picture.stem)
    try:
        settings |= {"like": options.like, "all": options.all}
        settings |= {"models": options.models} if options.models else {}
        sightings = find(options.picture, [sentence], **settings)
        columns = sightings.drop(columns=["picture", "character", "rank", "seems_absent"])
        if len(sightings):
            print(columns.round(2).to_string(index=False))
        if sightings["seems_absent"].all():
            print(f"No confident sighting: {sentence} seems absent.")
        draw(options.picture, sightings).save(drawing, quality=90)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"Drawn in {drawing}")


def _unused_name(stem: str) -> Path:
    """Returns a name in the current folder, such that no file is overwritten."""
    names = (Path(f"{stem}_found{f'_{n}' if n > 1 else ''}.jpg") for n in count(1))
    return next(name for name in names if not name.exists())
