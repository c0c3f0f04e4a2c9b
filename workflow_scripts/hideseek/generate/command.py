"""`hideseek generate`: writes a new problem to hand out, with its answers beside it."""

import argparse
import secrets
import sys
from pathlib import Path

import numpy as np

from hideseek.generate import creatures, spyc
from hideseek.generate.figures import OUTFITS
from hideseek.generate.missions import random_geometry
from hideseek.spyc.scenes import TOLERANCE

DEFAULT_COUNTS = {"spyc": 100, "creatures": 5000}
TABLE_TEST_ROWS = 1000
CREATURE_CLASSES = "ABCDE"

TABLE_STATEMENT = """\
# Where Is Spy-C?

Five agents run missions. `train.csv` describes past missions and names the agent of each. Name the
agent of each mission in `test.csv`. The agents have habits, and sometimes break them.
"""
TABLE_SCORING = """
## Submission and score

Hand in a CSV file like `sample_submission.csv`, with a row for each test mission. There are no
pictures, so leave `x` and `y` at 0. The score is the share of right names.
"""
SCENE_SCORING = """
Then point at that agent in the mission's picture, in `images/`. Other animals appear too, and some
wear accessories. `sprites/` shows each animal without any.

| agent | always wears |
|---|---|
{outfits}

## Submission and score

Hand in a CSV file like `sample_submission.csv`, with a row for each test mission. `x` and `y` are
in pixels from the picture's top left corner.

The score is 50 × the share of right names + 50 × the share of right points. A point is right if it
is at most {tolerance} pixels from the centre of the true agent along each axis.
"""
CREATURES_STATEMENT = """\
# Creatures of the Static

`train/` has clean images of five creatures, and `train.csv` has their labels. Name the creature in
each image of `test/`. These are rotated and noisy, and partly hidden by white marks and rectangles.
Colour says nothing about the label. Pretrained models are not allowed.

## Submission and score

Hand in a CSV file like `sample_submission.csv`, with a row for each id in `test.csv`. The score is
the share of right labels.
"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "hideseek generate",
        description="Write a new problem: FOLDER/data to hand out, and FOLDER/truth.csv to keep.",
    )
    parser.add_argument("problem", choices=DEFAULT_COUNTS)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--seed",
        type=_count,
        metavar="N",
        help="fixes the geometry, the rules, the shapes and so the answers. Default: random",
    )
    parser.add_argument(
        "--scenes",
        type=_count,
        metavar="N",
        help="the number of test pictures. Default: {spyc} for spyc, {creatures} for creatures. "
        "With 0, spyc is a table alone".format(**DEFAULT_COUNTS),
    )
    options = parser.parse_args(arguments)
    problem, folder = options.problem, options.folder
    count = DEFAULT_COUNTS[problem] if options.scenes is None else options.scenes
    if problem == "creatures" and not count:
        parser.error("creatures needs at least one test picture. Raise --scenes.")
    # Students have this command too, so a fixed default would give them the answers.
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed

    print(f"Generating with --seed {seed} --scenes {count}", flush=True)
    try:
        write = write_spyc if problem == "spyc" else write_creatures
        statement = write(folder, count, seed)
        (folder / "data" / "README.md").write_text(statement, encoding="utf-8")
        if count:
            (folder / "CREDITS.txt").rename(folder / "data" / "CREDITS.md")
    except OSError as error:
        sys.exit(f"Error: {error}")
    print(
        f"Hand out {folder / 'data'}. Keep the seed and the rest of {folder} to yourself.\n"
        f"To mark, in {folder}:\n"
        f"  hideseek check FILE... --config {problem}_data=data {problem}_truth=truth.csv"
    )


def write_spyc(folder: Path, scenes: int, seed: int) -> str:
    """Writes a Spy-C problem with the seed's own geometry and rules. Returns its statement."""
    geometry = random_geometry(seed)
    if not scenes:
        spyc.write_tables(folder, test_rows=TABLE_TEST_ROWS, seed=seed, geometry=geometry)
        return TABLE_STATEMENT + TABLE_SCORING
    spyc.write_dataset(folder, scenes=scenes, seed=seed, geometry=geometry)
    outfits = "\n".join(f"| {agent} | {', '.join(worn)} |" for agent, worn in OUTFITS.items())
    return TABLE_STATEMENT + SCENE_SCORING.format(outfits=outfits, tolerance=TOLERANCE)


def write_creatures(folder: Path, images: int, seed: int) -> str:
    """Writes a Creatures problem with the seed's own five bent animals. Returns its statement."""
    animals = np.random.default_rng([seed, 3]).permutation(list(creatures.CREATURES))
    classes = tuple(animals[: len(CREATURE_CLASSES)].tolist())
    settings = creatures.ImageSettings(classes=classes, labels=tuple(CREATURE_CLASSES), bent=True)
    creatures.write_dataset(folder, images=images, seed=seed, settings=settings)
    return CREATURES_STATEMENT


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)
