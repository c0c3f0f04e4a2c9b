"""Write crowds of people, a cast and answers: `python -m hideseek.generate.crowds FOLDER`."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from PIL import Image, ImageDraw

from hideseek.generate.art import CREDITS, Style, emoji_picture
from hideseek.generate.folders import refuse_occupied
from hideseek.generate.people import COLOURS, HATS, WHITE, Outfit, person_picture, random_outfit
from hideseek.search.geometry import BOX

NAMES = ("Ada", "Bo", "Cy", "Dee", "Eli", "Flo")
WIDTHS = (1300, 2800)
HEIGHTS = (34, 56)  # Of a typical person, on the narrowest and the widest page.
COVER = 0.5  # People for each square that is as tall as one of them.
NEAR_MISSES = 3  # For each character, this many have its top and this many its hat.
MAX_HIDDEN = 0.25  # Of a character's upper half. Its legs may be hidden altogether.
THINGS = "🌳🌲🌴🏠🎪⛺🚗🚌🛒📦🎈🎁🚧🥁🐄🐖🐎🐕🦓💈🍭🧍🚶🏃💃🕺🚴🤸🤹"
GROUNDS = ("#e9d8a6", "#b7d98b", "#cfd2d6", "#a9d6e5", "#e4b98f")


def draw_cast(rng: np.random.Generator) -> dict[str, Outfit]:
    """Every other character is in stripes. No two have a top of one colour."""
    colours = rng.permutation(list(COLOURS)).tolist()
    return {
        name: replace(
            random_outfit(rng),
            top_colour=colours[number],
            is_striped=number % 2 == 0,
            hat=str(rng.choice(list(HATS))),
            has_glasses=rng.random() < 0.5,
        )
        for number, name in enumerate(NAMES)
    }


def draw_crowd(
    cast: dict[str, Outfit], absent: str, width: int, style: Style, rng: np.random.Generator
) -> tuple[Image.Image, dict[str, tuple[int, int, int, int]]]:
    """Returns the page, and the box of each character in it."""
    size = np.array([width, round(width / 1.6)])
    tall = np.interp(width, WIDTHS, HEIGHTS)
    count = round(COVER * size.prod() / tall**2)
    outfits = [random_outfit(rng) for _ in range(count)]
    outfits += [miss for one in cast.values() for miss in _near_misses(one, rng)]
    people: list[tuple[str | None, Outfit]] = [
        (None, outfit)
        for outfit in outfits
        if not any(looks_like(outfit, one) for one in cast.values())
    ]
    people += [(name, outfit) for name, outfit in cast.items() if name != absent]
    pieces = [
        (
            name,
            person_picture(outfit, round(tall * rng.uniform(0.85, 1.15)), style == "openmoji", rng),
        )
        for name, outfit in people
    ]
    pieces += [(None, _thing(tall, style, rng)) for _ in range(count // 4)]

    # Most stand in knots, as in a real crowd.
    knots = rng.uniform(0, size, (max(1, count // 25), 2))
    places = rng.choice(knots, len(pieces)) + rng.normal(0, 2.5 * tall, (len(pieces), 2))
    page = _ground(size, tall, rng)
    boxes: dict[str, tuple[int, int, int, int]] = {}
    in_sight: dict[str, np.ndarray] = {}  # Each character's upper half.
    fewest: dict[str, float] = {}
    corners = (places % (size - 2.5 * tall)).astype(int).tolist()
    by_depth = sorted(zip(pieces, corners, strict=True), key=lambda p: p[1][1] + p[0][1].height)
    for (name, picture), (x, y) in by_depth:
        left = {one: in_sight[one] & ~_covers(picture, x, y, box) for one, box in boxes.items()}
        if all(left[one].sum() >= fewest[one] for one in boxes):
            page.paste(picture, (x, y), picture)
            in_sight = left
            if name:
                boxes[name] = (x, y, x + picture.width, y + picture.height)
                in_sight[name] = _covers(picture, x, y, boxes[name])
                fewest[name] = (1 - MAX_HIDDEN) * in_sight[name].sum()
    return page, boxes


def looks_like(outfit: Outfit, character: Outfit) -> bool:
    """Nobody else has both a character's top and its hat, so the description fits one person."""
    return (outfit.top_colour, outfit.is_striped) == (
        character.top_colour,
        character.is_striped,
    ) and (outfit.hat, outfit.hat_colour) == (character.hat, character.hat_colour)


def write_crowds(folder: Path, pages: int, seed: int = 0, width: int | None = None) -> None:
    """`pictures/` and `cast.yaml` are for the search, and `truth.csv` is for scoring it."""
    refuse_occupied(folder, "pictures", "cast.yaml")
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    cast = draw_cast(np.random.default_rng(seed))
    described = {name: {"kind": one.kind, "wears": one.wears} for name, one in cast.items()}
    (folder / "cast.yaml").write_text(yaml.safe_dump({"characters": described}), encoding="utf-8")
    rows = []
    for number in range(pages):
        rng = np.random.default_rng([seed, number + 1])
        style: Style = "twemoji" if number % 2 else "openmoji"
        absent = NAMES[number % len(NAMES)]
        page, boxes = draw_crowd(cast, absent, width or int(rng.integers(*WIDTHS)), style, rng)
        page.save(folder / "pictures" / f"page_{number}.jpg", quality=85)
        rows += [(f"page_{number}.jpg", name, *box) for name, box in sorted(boxes.items())]
    truth = pd.DataFrame(rows, columns=["picture", "character", *BOX])
    truth.to_csv(folder / "truth.csv", index=False)
    credits = ["The things among the people are resized emoji.", *CREDITS.values()]
    (folder / "CREDITS.txt").write_text("\n\n".join(credits) + "\n", encoding="utf-8")


def _near_misses(character: Outfit, rng: np.random.Generator) -> list[Outfit]:
    misses = []
    for _ in range(NEAR_MISSES):
        other = random_outfit(rng)
        misses.append(replace(character, hat=other.hat, hat_colour=other.hat_colour))
        misses.append(replace(character, top_colour=other.top_colour, is_striped=other.is_striped))
    return misses


def _covers(picture: Image.Image, x: int, y: int, box: tuple[int, int, int, int]) -> np.ndarray:
    """Tells which pixels in the upper half of a box the picture would hide."""
    left, top, right, bottom = box
    over = picture.crop((left - x, top - y, right - x, top + (bottom - top) // 2 - y))
    return np.asarray(over.getchannel("A")) > 127


def _thing(tall: float, style: Style, rng: np.random.Generator) -> Image.Image:
    picture = emoji_picture(THINGS[rng.integers(len(THINGS))], style).copy()
    side = tall * rng.uniform(0.6, 1.6)
    picture.thumbnail((side, side))
    return picture


def _ground(size: np.ndarray, tall: float, rng: np.random.Generator) -> Image.Image:
    """With striped towels and awnings, which a search for stripes must pass over."""
    ground = Image.new("RGB", tuple(size), str(rng.choice(GROUNDS)))
    pen = ImageDraw.Draw(ground)
    for _ in range(10):
        centre, radii = rng.uniform(0, size), rng.uniform(0.05, 0.25, 2) * size
        pen.ellipse([*centre - radii, *centre + radii], fill=str(rng.choice(GROUNDS)))
    for _ in range(round(size.prod() / tall**2 / 25)):
        (left, top), length = rng.uniform(0, size), tall * rng.uniform(0.4, 1.5)
        colour, step = str(rng.choice(list(COLOURS.values()))), tall * rng.uniform(0.05, 0.12)
        for stripe in range(rng.integers(5, 12)):
            band = [left, top + stripe * step, left + length, top + (stripe + 1) * step]
            pen.rectangle(band, fill=WHITE if stripe % 2 else colour)
    return ground


def main() -> None:
    parser = argparse.ArgumentParser(description="Write crowds of people, a cast and answers.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    try:
        write_crowds(options.folder, options.pages, options.seed)
    except (ValueError, FileExistsError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
