"""Questions with answers for `find`, from photographs, crowd drawings and Spy-C scenes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hideseek.io.files import read_json
from hideseek.io.pixels import read_picture
from hideseek.locate.description import with_article
from hideseek.locate.inputs import Exemplars, as_figure
from hideseek.locate.policy import Count
from hideseek.search import geometry
from hideseek.search.cast import AGENTS, Character, read_cast
from hideseek.search.geometry import BOX

# Both are model-labelled.
THINGS = Path(__file__).with_name("find_things.csv")
COLOURS = Path(__file__).with_name("find_colours.csv")
ABSENT_CLASSES = 2  # Asked of each photograph.
EXAMPLE_STEP = 8  # Every so-manyth question is asked again with example pictures.
MIN_EXAMPLE_SIDE = 32
MIN_ROUND_IOU = 0.25
DRESSED_SCENES = 20


@dataclass(frozen=True)
class Question:
    group: str
    picture: Path
    is_held_out: bool
    words: Character | None
    boxes: np.ndarray  # (objects, 4): all the right answers.
    count: Count = 3
    sprites: Sequence[tuple[Path, np.ndarray | None]] = ()  # With any crop.
    given: np.ndarray | None = None  # An example's box in the picture itself.
    is_round: bool = False  # The answer is a point and a radius, and its box lies around that.
    is_scored: bool = True  # Or else it is only asked along with its cast, as a user would.
    cast: str = ""  # Questions of one cast about one picture are asked together.

    @cached_property
    def examples(self) -> Exemplars:
        figures = []
        for file, box in self.sprites:
            parts = [one if box is None else geometry.cut(one, box) for one in read_picture(file)]
            figures.append(as_figure(parts[0], parts[1], str(file)))
        return Exemplars(figures, [] if self.given is None else [self.given])

    def has_centre(self, boxes: np.ndarray) -> np.ndarray:
        """Tells for each box if its centre is in a true box, or within two radii of the point."""
        centres = geometry.centres(boxes)[:, None]
        if not self.is_round:
            return geometry.contains(self.boxes, centres).sum(axis=1) > 0
        distances = np.linalg.norm(centres - geometry.centres(self.boxes), axis=2)
        return (distances <= geometry.sizes(self.boxes).max(axis=1)).any(axis=1)

    def matches(self, boxes: np.ndarray, min_iou: float = 0.5) -> np.ndarray:
        """Tells for each box if it is right. A round answer's square fits its figure loosely."""
        overlaps = geometry.iou(boxes[:, None], self.boxes).max(axis=1, initial=0)
        return overlaps >= (MIN_ROUND_IOU if self.is_round else min_iou)


def all_questions(folder: Path) -> list[Question]:
    """Reads photos/SET/{data,truth.json} and real/CAST/{data,cast.yaml,truth.csv}."""
    photos = [one for file in sorted(folder.glob("photos/*/truth.json")) for one in _photos(file)]
    characters = _characters(folder / "real")
    asked = photos + characters + _things(characters)
    return asked + _by_box(photos) + _by_picture(photos) + _colours(asked)


def dressed_figures(folder: Path) -> list[Question]:
    """Reads a generated Spy-C set. Each question has one animal's box, fully dressed or not."""
    figures, cast = pd.read_csv(folder / "figures.csv"), read_cast(AGENTS).characters
    centres, halves = figures[["x", "y"]].to_numpy(), figures[["width", "height"]].to_numpy() / 2
    figures[BOX] = np.hstack([centres - halves, centres + halves])
    files = {file.stem: file for file in (folder / "data").rglob("*.*")}
    return [
        Question(
            "true garments" if row.accessories == 2 else "wrong garments",
            files[str(scene)],
            number % 2 == 1,
            cast[row.species],
            np.array([[row.left, row.top, row.right, row.bottom]]),
        )
        for number, (scene, own) in enumerate(list(figures.groupby("id"))[:DRESSED_SCENES])
        for row in own.itertuples()
    ]


def _photos(file: Path) -> list[Question]:
    """Asks for each class that a photograph has, and for some that it lacks."""
    truth, questions = read_json(file), []
    names = {one["id"]: one["name"] for one in truth["categories"]}
    for number, image in enumerate(truth["images"]):
        own = [one for one in truth["annotations"] if one["image_id"] == image["id"]]
        present = sorted({one["category_id"] for one in own})
        lacking = [category for category in names if category not in present]
        absent = np.random.default_rng(number).choice(lacking, ABSENT_CLASSES, replace=False)
        for category in [*present, *absent]:
            rows = [one["bbox"] for one in own if one["category_id"] == category]
            boxes = np.array(rows, float).reshape(-1, 4)
            boxes[:, 2:] += boxes[:, :2]
            picture, words = (
                file.with_name("data") / image["file_name"],
                Character(kind=with_article(names[category])),
            )
            questions.append(
                Question(file.parent.name, picture, number % 2 == 1, words, boxes, "all")
            )
    return questions


def _characters(folder: Path) -> list[Question]:
    questions = []
    for cast_file in sorted(folder.glob("*/cast.yaml")):
        cast, data = read_cast(cast_file), cast_file.with_name("data")
        group = "Wally pages" if data.parent.name == "wally" else "other crowds"
        for file, answers in pd.read_csv(cast_file.with_name("truth.csv")).groupby("picture"):
            for name, character in cast.characters.items():
                own = answers.loc[answers["character"] == name, ["x", "y", "radius"]].to_numpy()
                boxes = np.hstack([own[:, :2] - own[:, 2:], own[:, :2] + own[:, 2:]])
                question = Question(group, data / str(file), False, character, boxes, is_round=True)
                sprites = [(one, None) for one in sorted((data / "sprites" / name).glob("*"))]
                questions.append(
                    replace(question, sprites=sprites, is_scored=len(own) > 0, cast=group)
                )
    # The pictures are dealt out in order, each to the half that has fewer questions so far.
    held_out, lead = set(), 0
    for picture, count in Counter(one.picture for one in questions if one.is_scored).items():
        held_out |= {picture} if lead > 0 else set()
        lead += -count if lead > 0 else count
    return [replace(one, is_held_out=one.picture in held_out) for one in questions]


def _things(characters: list[Question]) -> list[Question]:
    """Reads things by name, and other casts' characters as CAST/NAME. One with no box is absent."""
    by_picture = {_short_name(one.picture): one for one in characters}
    questions = []
    for _, row in pd.read_csv(THINGS).iterrows():
        at = by_picture[row["picture"]]
        boxes = row[BOX].dropna().to_numpy(float).reshape(-1, 4)
        question = Question(
            "things", at.picture, at.is_held_out, Character(kind=row["thing"]), boxes
        )
        if "/" in row["thing"]:
            cast, name = row["thing"].split("/")
            folder = at.picture.parents[2] / cast
            words = read_cast(folder / "cast.yaml").characters[name]
            sprites = [(one, None) for one in sorted(folder.glob(f"data/sprites/{name}/*"))]
            question = replace(question, group="other crowds", words=words, sprites=sprites)
        questions.append(question)
    return questions


def _by_box(photos: list[Question]) -> list[Question]:
    """Gives the second largest object of each class as the example, and asks for the others."""
    questions = []
    for one in photos:
        if len(one.boxes) > 1:
            row = np.argsort(-geometry.areas(one.boxes))[1]
            others, given = np.delete(one.boxes, row, axis=0), one.boxes[row]
            questions.append(replace(one, group="by a box", words=None, boxes=others, given=given))
    return questions


def _by_picture(photos: list[Question]) -> list[Question]:
    """Gives a crop of the picture itself, or of another picture, as the whole question."""

    def crop(one: Question) -> tuple[Path, np.ndarray]:
        return one.picture, one.boxes[geometry.areas(one.boxes).argmax()].round().astype(int)

    clear = [one for one in photos if len(one.boxes)]
    clear = [one for one in clear if geometry.sizes(crop(one)[1]).min() >= MIN_EXAMPLE_SIDE]
    questions = [
        replace(one, group="by its own crop", words=None, count=3, sprites=[crop(one)])
        for one in clear[::EXAMPLE_STEP]
    ]
    for one in photos[:: 2 * EXAMPLE_STEP]:
        alike = [each for each in clear if each.words == one.words and each.picture != one.picture]
        sprites = [crop(each) for each in alike if each.is_held_out == one.is_held_out][:1]
        if sprites:
            questions.append(
                replace(one, group="by another's crop", words=None, count=3, sprites=sprites)
            )
    return questions


def _colours(asked: list[Question]) -> list[Question]:
    """Asks for one object with no colour, with its own and with a wrong one."""
    by_picture = {_short_name(one.picture): one for one in asked}
    questions = []
    for _, row in pd.read_csv(COLOURS).iterrows():
        at, boxes = by_picture[row["picture"]], row[BOX].to_numpy(float)[None]
        colours = {
            "no colour": "",
            "true colour": row["colour"],
            "wrong colour": row["wrong_colour"],
        }
        for group, colour in colours.items():
            words = Character(kind=with_article(f"{colour} {row['kind']}"))
            questions.append(Question(group, at.picture, at.is_held_out, words, boxes))
    return questions


def _short_name(picture: Path) -> str:
    return f"{picture.parts[-3]}/{picture.name}"
