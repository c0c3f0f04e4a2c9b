"""`hideseek find`: searches pictures from the command line, without the workflow."""

import argparse
import json
import logging
import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from hideseek.config import MODEL_PAIRS
from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.outputs import new_file
from hideseek.locate.api import find_settings, search_pictures
from hideseek.locate.drawing import write_drawing
from hideseek.locate.inputs import list_pictures, read_question
from hideseek.locate.outputs import Sighting, shortened
from hideseek.search.cast import ARTICLES, refuse_mistyped_path

log = logging.getLogger("hideseek")


def main(arguments: list[str]) -> None:
    options = _parser().parse_intermixed_args(arguments)
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        _run(options)
    except BrokenPipeError:
        raise
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")


def split_arguments(arguments: Sequence[str], has_examples: bool) -> tuple[list[str], list[str]]:
    """Returns the paths, which come first, and the sentences."""
    # A missing picture counts as a path too, so that it is reported as missing.
    last = max(
        place
        for place, one in enumerate(arguments)
        if place == 0 or one.lower().endswith(PICTURE_SUFFIXES) or os.path.exists(one)  # noqa: PTH110
    )
    paths, sentences = list(arguments[: last + 1]), list(arguments[last + 1 :])
    if not sentences and not has_examples:
        raise UserError(
            f"Say what to find after the path '{paths[-1]}', such as 'a red car', "
            "or give --like or --box."
        )
    if ARTICLES & {sentence.lower() for sentence in sentences}:
        raise UserError(f'Each sentence goes in quotes: "{" ".join(sentences)}"')
    # A word in the place of a further path may be a folder's name, mistyped.
    folders = {one.name: one.name for one in Path().iterdir() if one.is_dir()}
    for place, sentence in enumerate(sentences):
        could_be_path = place == 0 and (has_examples or len(sentences) > 1)
        refuse_mistyped_path(sentence, folders if could_be_path else {})
    return paths, sentences


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "hideseek find",
        usage="%(prog)s PATH ... [SENTENCE ...] [OPTION ...]",
        description="Find things in pictures, by their description or by an example.",
    )
    add = parser.add_argument
    add(
        "words",
        nargs="+",
        metavar="PATH, SENTENCE",
        help="pictures, folders or zips, and then each thing to find, in quotes",
    )
    add("--like", action="append", default=[], metavar="FILE", help="an example picture")
    add(
        "--box",
        action="append",
        default=[],
        type=_box,
        metavar="L,T,R,B",
        help="an example in the picture itself: left, top, right and bottom, in pixels",
    )
    add("--all", action="store_true", help="every confident sighting, in place of the best three")
    add("--threshold", metavar="P", help="the confidence from which a sighting counts (0.5)")
    add("--json", action="store_true", help="print one JSON array, and nothing else")
    add("--out", type=Path, metavar="FOLDER", help="write the tables, drawings and crops there")
    add("--models", choices=MODEL_PAIRS, help="the detector and the classifier")
    add(
        "--config",
        nargs="+",
        action="extend",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="other settings",
    )
    return parser


def _run(options: argparse.Namespace) -> None:
    like = options.like + options.box
    paths, sentences = split_arguments(options.words, has_examples=bool(like))
    if like and len(set(sentences)) > 1:
        raise UserError("--like and --box show one thing. Give at most one sentence with them.")
    settings = dict(options.config)
    settings |= {key: value for key in ("threshold", "models") if (value := getattr(options, key))}
    config = find_settings(settings, options.all)
    cast, pictures = read_question(sentences or None, like), list_pictures(paths)
    characters, threshold, is_single = list(cast.characters), config.threshold, len(pictures) == 1
    unreadable: list[UserError] = []
    results = search_pictures(
        pictures, sentences or None, like, config, None if is_single else unreadable
    )
    printer, rows, folder = _Printer(list(pictures), characters), [], None
    with ExitStack() as stack:
        if options.out:
            from hideseek.locate.folder import OutputFolder, refuse_inputs_inside  # Needs pandas.

            refuse_inputs_inside(options.out, [*pictures, *options.like])
            folder = OutputFolder(options.out, list(pictures), characters, threshold)
            stack.enter_context(folder)
        stack.enter_context(logging_redirect_tqdm([log]))  # Messages go above the bar.
        # disable=None shows the bar on a terminal only.
        bar = tqdm(results, total=len(pictures), unit="picture", disable=is_single or None)
        for name, pixels, sightings in stack.enter_context(bar):
            rows += sightings
            if not options.json:
                printer.show(name, sightings)
            if folder:
                folder.add(name, pixels, sightings)
            elif is_single and not options.json:
                path = new_file(Path(f"{shortened(Path(name).stem)}_found.jpg"))
                write_drawing(path, pixels, sightings, threshold)
                print(_printable(f"Drawn in {path}"))
        if folder:
            folder.finish(rows)

    if options.json:
        print(json.dumps([row._asdict() for row in rows], indent=1))
    elif not folder and not is_single:
        log.info("Add --out FOLDER to get drawings, crops and tables.")
    if unreadable:
        raise UserError("These were not searched.\n  " + "\n  ".join(map(str, unreadable)))


class _Printer:
    """Prints the table as it grows. It names pictures and characters if there are several."""

    NUMBERS = ("x", "y", "left", "top", "right", "bottom", "confidence")

    def __init__(self, pictures: list[str], characters: list[str]) -> None:
        self._characters, self._has_header = characters, False
        self._widths = {
            column: max(len(_printable(name)) for name in [column, *names])
            for column, names in (("picture", pictures), ("character", characters))
            if len(names) > 1
        }

    def show(self, picture: str, sightings: Sequence[Sighting]) -> None:
        lines = []
        if sightings and not self._has_header:
            lines.append(self._line({name: name for name in (*self._widths, *self.NUMBERS)}))
            self._has_header = True
        for one in sightings:
            lines.append(self._line(one._asdict() | {"confidence": f"{one.confidence:.2f}"}))
        present = {one.character for one in sightings if not one.seems_absent}
        where = f" from {picture}" if "picture" in self._widths else ""
        for character in self._characters:
            if character not in present:
                lines.append(_printable(f"No confident sighting: {character} seems absent{where}."))
        tqdm.write("\n".join(lines))

    def _line(self, cells: dict[str, Any]) -> str:
        names = (_printable(cells[column]).ljust(width) for column, width in self._widths.items())
        numbers = (str(cells[column]).rjust(max(5, len(column))) for column in self.NUMBERS)
        return "  ".join([*names, *numbers])


def _printable(text: str) -> str:
    """Escapes line breaks and the terminal's control codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], text)


def _box(text: str) -> tuple[float, ...]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"give four numbers, not '{text}'") from None
    return left, top, right, bottom


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not KEY=VALUE. Put --config last")
    return key, value
