"""Write a generated Creatures data set: `python -m hideseek.generate.creatures FOLDER`."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from hideseek.generate import refuse_occupied
from hideseek.generate.art import CREDITS, STYLES, emoji_picture

Range = tuple[float, float]
Labelled = tuple[np.ndarray, str]  # An image and its class.
OVERSAMPLING = 4

CREATURES = {
    "camel": "🐫",
    "crab": "🦀",
    "dolphin": "🐬",
    "duck": "🦆",
    "turtle": "🐢",
    "elephant": "🐘",
    "rooster": "🐓",
    "snail": "🐌",
    "kangaroo": "🦘",
    "octopus": "🐙",
    "squirrel": "🐿",
    "sauropod": "🦕",
}
# Classes of several species, each drawn in both styles and never bent.
FAMILIES = {"bird": "🐦🦆🐓🦢🦃", "hoofed": "🐪🐫🦙🐎🦌", "swimmer": "🐟🐠🦈🐬🐋"}
FAMILIES |= {"crawler": "🦀🦂🕷🦞🐜", "rodent": "🐁🐀🐿🐇🦫"}
SIDE = 128  # Of a silhouette, before it is posed.
SPAN = 96  # Of the drawing's longer side. The margin leaves room for bending.
BEND = 6.0  # The usual displacement, in pixels.


@dataclass(frozen=True)
class ImageSettings:
    """Lengths are shares of the side. Size, shift and mirroring apply to test images only."""

    side: int = 32
    classes: tuple[str, ...] = tuple(CREATURES)[:5]
    labels: tuple[str, ...] = ()  # The classes' names in the files, if not the animals'.
    bent: bool = False  # Bends every drawing, so that each seed has its own shapes.
    examples: int = 10  # Training images of each class.
    drawings: int = 1  # Of each class. Those beyond `examples` are never seen in training.
    size: float = 1.0  # Compared with the training images.
    shift: float = 0.05
    mirrored: bool = False
    smooth: bool = False
    dark: bool = False  # A dark shape on a light ground.
    brightness: Range = (100, 255)  # Of each of the shape's channels.
    noise: Range = (10, 35)
    late_noise: bool = False  # Noise comes after all other damage.
    white_pixels: float = 0.1  # This and the next two are upper limits for one image.
    white_lines: int = 4
    rectangles: int = 3


USUAL = ImageSettings()
HARD = ImageSettings(
    brightness=(60, 180), noise=(25, 45), white_pixels=0.15, white_lines=6, rectangles=8
)
UNDAMAGED = replace(USUAL, noise=(0, 0), white_pixels=0, white_lines=0, rectangles=0)
VARIATIONS = {
    "usual": USUAL,
    "hard": HARD,
    "varied": replace(USUAL, drawings=10),
    "mirrored": replace(USUAL, mirrored=True),
    "smaller": replace(USUAL, size=0.75),
    "off-centre": replace(USUAL, shift=0.2),
    "smooth": replace(USUAL, smooth=True),
    "dark": replace(USUAL, dark=True),
    "no-noise": replace(USUAL, noise=(0, 0)),
    "late-noise": replace(USUAL, late_noise=True),
    "three-drawings-hard": replace(HARD, drawings=3),
    "unseen-drawings": replace(USUAL, drawings=20),
    "unseen-species": replace(USUAL, classes=tuple(FAMILIES), drawings=10, examples=6),
    "twelve-classes": replace(USUAL, classes=tuple(CREATURES)),
    "side-24": replace(USUAL, side=24),
    "side-64": replace(USUAL, side=64),
}


def _silhouette(creature: str, number: int, seed: int) -> np.ndarray:
    """Returns a silhouette (SIDE, SIDE), 0 to 1. Styles alternate; each one's first is not bent."""
    turn, style = divmod(number, len(STYLES))
    emoji = FAMILIES[creature][(turn + seed) % 5] if creature in FAMILIES else CREATURES[creature]
    picture = emoji_picture(emoji, STYLES[style])
    alpha = np.asarray(picture.getchannel("A"), np.float32) / 255
    zoom = SPAN / max(alpha.shape)
    alpha = cv2.resize(alpha, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    rows, columns = np.indices((SIDE, SIDE), np.float32)
    rows -= (SIDE - alpha.shape[0]) // 2
    columns -= (SIDE - alpha.shape[1]) // 2
    if turn and creature in CREATURES:
        random = np.random.default_rng([seed, list(CREATURES).index(creature), number])
        knots = random.normal(0, BEND, (4, 4, 2)).astype(np.float32)
        bend = cv2.resize(knots, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        rows, columns = rows + bend[..., 0], columns + bend[..., 1]
    return cv2.remap(alpha, columns, rows, cv2.INTER_LINEAR)


def training_images(settings: ImageSettings, seed: int = 0) -> Iterator[Labelled]:
    random = np.random.default_rng([seed, 0])
    upright = replace(settings, size=1.0, shift=USUAL.shift)
    shapes = _drawings(settings, seed)
    for example in range(settings.examples):
        for by_number, label in shapes:
            shape = by_number[example % settings.drawings]
            yield _as_bytes(_paint(shape, 0, upright, random)), label


def damaged_images(settings: ImageSettings, count: int, seed: int = 0) -> Iterator[Labelled]:
    random = np.random.default_rng([seed, 1])
    shapes = [(shape, label) for own, label in _drawings(settings, seed) for shape in own]
    for _ in range(count):
        shape, label = shapes[random.integers(len(shapes))]
        if settings.mirrored and random.random() < 0.5:
            shape = np.fliplr(shape)
        clean = _paint(shape, random.uniform(0, 360), settings, random)
        yield _as_bytes(_damage(clean, settings, random)), label


def digit_images(
    settings: ImageSettings, *, turned: bool, printed: float = 0.0, seed: int = 0
) -> tuple[list[Labelled], list[Labelled]]:
    """Returns scikit-learn's real handwritten digits, coloured: clean ones, then damaged ones.

    The share `printed` of them is replaced by the same digit in one font.
    """
    from sklearn.datasets import load_digits  # Importing it takes a second.

    digits, random = load_digits(), np.random.default_rng([seed, 2])
    side = settings.side
    train: list[Labelled] = []
    test: list[Labelled] = []
    for number in random.permutation(len(digits.target)):
        name = str(digits.target[number])
        is_example = sum(label == name for _, label in train) < settings.examples
        padded = np.pad(digits.images[number] / digits.images.max(), 1)
        coverage = cv2.resize(padded, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 1)
        if printed and random.random() < printed:
            page, font = Image.new("L", (side, side)), ImageFont.load_default(0.9 * side)
            ImageDraw.Draw(page).text(tuple(random.normal(side / 2, 1, 2)), name, 255, font, "mm")
            coverage = np.asarray(page) / 255
        if turned and not is_example:
            turn = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, random.uniform(0, 360), 1)
            coverage = cv2.warpAffine(coverage, turn, (side, side))
        clean = _colour(coverage, settings, random)
        if is_example:
            train.append((_as_bytes(clean), name))
        else:
            test.append((_as_bytes(_damage(clean, settings, random)), name))
    return train, test


def write_dataset(
    folder: Path, *, images: int, seed: int = 0, settings: ImageSettings = USUAL
) -> None:
    """Writes the problem under `folder/data`, and `truth.csv` beside it."""
    write_labelled(folder, training_images(settings, seed), damaged_images(settings, images, seed))
    credits = "\n\n".join(["The shapes are made from modified emoji.", *CREDITS.values()])
    (folder / "CREDITS.txt").write_text(f"{credits}\n", encoding="utf-8")


def write_labelled(folder: Path, examples: Iterable[Labelled], asked: Iterable[Labelled]) -> None:
    """Writes any training and test images in the official layout."""
    refuse_occupied(folder)
    data = folder / "data"
    train, test = _write_images(data, "train", examples), _write_images(data, "test", asked)
    train.to_csv(data / "train.csv", index=False)
    test[["id"]].to_csv(data / "test.csv", index=False)
    test.assign(label=train["label"][0]).to_csv(data / "sample_submission.csv", index=False)
    test.to_csv(folder / "truth.csv", index=False)


def _drawings(settings: ImageSettings, seed: int) -> list[tuple[list[np.ndarray], str]]:
    """Returns each class's drawings and its label."""
    numbers = [number + len(STYLES) * settings.bent for number in range(settings.drawings)]
    labels = settings.labels or settings.classes
    return [
        ([_silhouette(creature, number, seed) for number in numbers], label)
        for creature, label in zip(settings.classes, labels, strict=True)
    ]


def _write_images(data: Path, split: str, images: Iterable[Labelled]) -> pd.DataFrame:
    (data / split).mkdir(parents=True, exist_ok=True)
    rows = []
    for number, (pixels, creature) in enumerate(images):
        name = f"{split}_{number:05}.png"
        Image.fromarray(pixels).save(data / split / name, compress_level=1)
        rows.append((name, creature))
    return pd.DataFrame(rows, columns=["id", "label"])


def _paint(
    shape: np.ndarray, degrees: float, settings: ImageSettings, random: np.random.Generator
) -> np.ndarray:
    side = settings.side * OVERSAMPLING
    zoom = settings.size * random.uniform(0.65, 0.85) * side / SPAN
    pose = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), degrees, zoom)
    pose[:, 2] += (side - SIDE) / 2 + side * random.uniform(-settings.shift, settings.shift, 2)
    large = cv2.warpAffine(shape, pose, (side, side))
    coverage = cv2.resize(large, (settings.side, settings.side), interpolation=cv2.INTER_AREA)
    if not settings.smooth:
        coverage = coverage.round()
    return _colour(coverage, settings, random)


def _colour(
    coverage: np.ndarray, settings: ImageSettings, random: np.random.Generator
) -> np.ndarray:
    ground, colour = random.uniform(0, 50, 3), random.uniform(*settings.brightness, 3)
    clean = ground + coverage[..., None] * (colour - ground)
    return 255 - clean if settings.dark else clean


def _damage(clean: np.ndarray, settings: ImageSettings, random: np.random.Generator) -> np.ndarray:
    side = settings.side
    noise = random.normal(0, random.uniform(*settings.noise), clean.shape)
    image = clean.copy() if settings.late_noise else clean + noise
    if random.random() < 0.7:
        image[random.random((side, side)) < random.uniform(0, settings.white_pixels)] = 255
    for _ in range(random.integers(settings.white_lines + 1)):
        lines = image if random.random() < 0.5 else image.swapaxes(0, 1)
        lines[random.integers(side)] = 255
    for _ in range(random.integers(settings.rectangles + 1)):
        height, width = (side * random.uniform(0.12, 0.4, 2)).round().astype(int)
        top, left = random.integers(side - height + 1), random.integers(side - width + 1)
        image[top : top + height, left : left + width] = random.integers(256, size=3)
    return image + noise if settings.late_noise else image


def _as_bytes(image: np.ndarray) -> np.ndarray:
    return image.round().clip(0, 255).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variation", choices=VARIATIONS, default="usual")
    given = parser.parse_args()
    settings = VARIATIONS[given.variation]
    try:
        write_dataset(given.folder, images=given.images, seed=given.seed, settings=settings)
    except (ValueError, FileExistsError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
