"""Questions with answers, from a folder of real pictures and from generated Spy-C scenes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hideseek.search import geometry
from hideseek.search.cast import AGENTS, Character, read_cast
from hideseek.search.geometry import BOX
from hideseek.search.sprites import find_sprites

NOWHERE = np.empty((0, 4))


@dataclass(frozen=True)
class Question:
    group: str  # The figures of different groups are kept apart.
    picture: Path
    name: str
    character: Character
    sprites: list[Path] = field(default_factory=list)
    boxes: np.ndarray = field(default_factory=NOWHERE.copy)  # Of all the right figures.
    is_round: bool = False  # The answer is a point and a radius, and its box lies around that.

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
        truth = pd.read_csv(cast_file.with_name("truth.csv")).sort_values("picture", kind="stable")
        group = "Wally pages" if data.parent.name == "wally" else "other crowds"
        for _, (file, name, x, y, radius) in truth.iterrows():
            sprites = sorted((data / "sprites" / name).glob("*"))
            box = np.array([[x - radius, y - radius, x + radius, y + radius]])
            character = cast.characters[name]
            questions.append(Question(group, data / file, name, character, sprites, box, True))
    return questions


def held_out_pictures(questions: list[Question]) -> set[Path]:
    """Deals the pictures out in order, each to the half that has fewer questions so far."""
    held_out, lead = set(), 0
    for picture, count in Counter(one.picture for one in questions).items():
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
            questions.append(
                replace(asked, group=group, picture=picture, boxes=boxes, is_round=False)
            )
    return questions


def spyc_questions(folder: Path, scenes: slice) -> list[Question]:
    """Asks for each dressed agent, with its sprites, and for all the animals of each species."""
    cast, figures = read_cast(AGENTS), pd.read_csv(folder / "figures.csv")
    centres, halves = figures[["x", "y"]].to_numpy(), figures[["width", "height"]].to_numpy() / 2
    figures[BOX] = np.hstack([centres - halves, centres + halves])
    files = sorted(str(file) for file in (folder / "data").rglob("*.*"))
    sprites, pictures = find_sprites(files, cast), {Path(file).stem: Path(file) for file in files}
    questions = []
    for scene, shown in list(figures.groupby("id"))[scenes]:
        for name, character in cast.characters.items():
            own, picture = shown[shown["species"] == name], pictures[scene]
            every, dressed = own[BOX].to_numpy(), own.loc[own["accessories"] == 2, BOX].to_numpy()
            examples = [Path(file) for file in sprites if sprites[file] == name]
            plain = Character(kind=character.kind)
            questions.append(
                Question("dressed animals", picture, name, character, examples, dressed)
            )
            questions.append(Question("counted animals", picture, plain.kind, plain, [], every))
    return questions
