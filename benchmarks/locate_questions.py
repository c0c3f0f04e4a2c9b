"""Questions with answers, from a folder of real pictures and from generated Spy-C scenes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from hideseek.search import geometry
from hideseek.search.cast import AGENTS, Character, read_cast
from hideseek.search.geometry import BOX
from hideseek.search.sprites import find_sprites

NOWHERE = np.empty((0, 4))
MAX_COPIES = 5


@dataclass(frozen=True)
class Question:
    group: str  # The figures of different groups are kept apart.
    picture: Path
    name: str
    character: Character
    sprites: list[Path] = field(default_factory=list)
    boxes: np.ndarray = field(default_factory=NOWHERE.copy)  # Of all the right figures.
    is_round: bool = False  # The answer is a point and a radius, and its box lies around that.
    cast: str = ""  # The questions of one cast are asked together.
    is_scored: bool = True  # Or else it only keeps the others company, as it would for a user.

    def is_right(self, boxes: np.ndarray) -> np.ndarray:
        """Tells for each box if its centre is in a true box, or within two radii of the point."""
        centres = geometry.centres(boxes)
        if not self.is_round:
            return geometry.contains(self.boxes[:, None], centres).sum(axis=0) > 0
        distances = np.linalg.norm(centres - geometry.centres(self.boxes), axis=1)
        return distances <= geometry.sizes(self.boxes).max()

    def is_on_the_figure(self, boxes: np.ndarray) -> np.ndarray:
        """Leaves out the right boxes that are so only by chance, being far too large."""
        largest = 3 * geometry.sizes(self.boxes).max(initial=0)
        return self.is_right(boxes) & (geometry.sizes(boxes).max(axis=1) < largest)


def real_questions(folder: Path) -> list[Question]:
    """Reads each CAST/cast.yaml, CAST/truth.csv and CAST/data, with any CAST/data/sprites/NAME."""
    questions = []
    for cast_file in sorted(folder.glob("*/cast.yaml")):
        cast, data = read_cast(cast_file), cast_file.with_name("data")
        truth = pd.read_csv(cast_file.with_name("truth.csv"))
        group = "Wally pages" if data.parent.name == "wally" else "other crowds"
        for file, answers in truth.groupby("picture"):
            for name, character in cast.characters.items():
                own = answers.loc[answers["character"] == name, ["x", "y", "radius"]].to_numpy()
                boxes = np.hstack([own[:, :2] - own[:, 2:], own[:, :2] + own[:, 2:]])
                sprites = sorted((data / "sprites" / name).glob("*"))
                question = Question(group, data / str(file), name, character, sprites, boxes)
                questions.append(
                    replace(question, is_round=True, cast=group, is_scored=len(own) > 0)
                )
    return questions


def held_out_pictures(questions: list[Question]) -> set[Path]:
    """Deals the pictures out in order, each to the half that has fewer questions so far."""
    held_out, lead = set(), 0
    for picture, count in Counter(one.picture for one in questions if one.is_scored).items():
        if lead > 0:
            held_out.add(picture)
        lead += -count if lead > 0 else count
    return held_out


def further_questions(labels: Path, real: list[Question]) -> list[Question]:
    """Reads things by name, and characters as CAST/NAME. One without a box is absent."""
    pictures = {f"{one.picture.parts[-3]}/{one.picture.name}": one.picture for one in real}
    characters = {f"{one.picture.parts[-3]}/{one.name}": one for one in real}
    questions = []
    for _, row in pd.read_csv(labels).iterrows():
        if picture := pictures.get(row["picture"]):
            thing = Question("things", picture, row["thing"], Character(kind=row["thing"]))
            boxes = NOWHERE if row[BOX].isna().any() else row[BOX].to_numpy(float)[None]
            asked = characters.get(row["thing"], thing)
            group = "things" if len(boxes) else "absent"
            # On a Wally page, an absent character is one more of the cast.
            cast = "Wally pages" if picture.parts[-3] == "wally" and asked.sprites else group
            asked = replace(asked, group=group, cast=cast, is_round=False, is_scored=True)
            questions.append(replace(asked, picture=picture, boxes=boxes))
    return questions


def spyc_questions(folder: Path, scenes: slice) -> list[Question]:
    """Asks for each dressed agent, with its sprites. A partly dressed one is absent."""
    cast, figures = read_cast(AGENTS), _spyc_figures(folder)
    files = sorted(str(file) for file in (folder / "data").rglob("*.*"))
    sprites, pictures = find_sprites(files, cast), {Path(file).stem: Path(file) for file in files}
    questions = []
    for scene, shown in list(figures[figures["accessories"] == 2].groupby("id"))[scenes]:
        for name, character in cast.characters.items():
            boxes = shown.loc[shown["species"] == name, BOX].to_numpy()
            examples = [Path(file) for file in sprites if sprites[file] == name]
            group, picture = (
                "dressed animals" if len(boxes) else "absent animals",
                pictures[str(scene)],
            )
            questions.append(
                Question(group, picture, name, character, examples, boxes, cast="agents")
            )
    return questions


def count_questions(folder: Path, dressed: list[Question], output: Path) -> list[Question]:
    """Pastes more animals onto free places of the same scenes, and asks for all of each kind."""
    figures, questions, group = _spyc_figures(folder), [], "counted animals"
    output.mkdir(exist_ok=True)
    for picture in dict.fromkeys(one.picture for one in dressed):
        scene, file = Image.open(picture).convert("RGB"), output / f"{picture.stem}.png"
        shown = figures[figures["id"] == picture.stem]
        taken, random = shown[BOX].to_numpy(), np.random.default_rng(shown.index[0])
        for one in (one for one in dressed if one.picture == picture):
            boxes = shown.loc[shown["species"] == one.name, BOX].to_numpy()
            for number in random.integers(len(one.sprites), size=random.integers(MAX_COPIES + 1)):
                box = _paste(Image.open(one.sprites[number]).convert("RGBA"), scene, taken, random)
                boxes, taken = np.vstack([boxes, box]), np.vstack([taken, box])
            plain = Character(kind=one.character.kind)
            questions.append(Question(group, file, plain.kind, plain, [], boxes, cast=group))
        scene.save(file, compress_level=1)
    return questions


def _paste(
    sprite: Image.Image, scene: Image.Image, taken: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    figure = sprite.crop(sprite.getbbox())
    scale = random.uniform(0.05, 0.1) * scene.height / max(figure.size)
    figure = figure.resize((round(figure.width * scale), round(figure.height * scale)))
    while True:
        corner = random.integers(np.subtract(scene.size, figure.size))
        box = np.hstack([corner, corner + figure.size])
        if not geometry.iou(box, taken).any():
            scene.paste(figure, tuple(corner.tolist()), figure)
            return box


def _spyc_figures(folder: Path) -> pd.DataFrame:
    figures = pd.read_csv(folder / "figures.csv")
    centres, halves = figures[["x", "y"]].to_numpy(), figures[["width", "height"]].to_numpy() / 2
    figures[BOX] = np.hstack([centres - halves, centres + halves])
    return figures
