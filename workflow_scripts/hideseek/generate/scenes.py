"""Draws crowded cartoon scenes, each with one agent and several decoys."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image, ImageDraw

from hideseek.generate.art import Style, emoji_picture
from hideseek.generate.figures import OUTFITS, POSES, figure_picture

SKIN_TONES = "🏻🏼🏽🏾🏿"
PEOPLE = [person + tone for person in "🚶🏃🧍🧎💃🕺🚴🤸🤹👷👮💂🕵🧙" for tone in SKIN_TONES]
OTHER_ANIMALS = list("🐄🐖🐑🐐🐎🐕🐈🐓🦆🦉🐿🦔🦨🦦🐒🐢🦘🐧🦜🐀🐻🐼🐶🐱")
PROPS = list("🌳🌲🌴🌵🌻🌷🍄🏠🏪⛺⛲🎪🚗🚌🚜🚲🛒📦🛢🪑🎈🎁🧺🚧🍉🍎🎃🧸🥁⚽")
LOOSE_ACCESSORIES = list("⛑🎀🕶🧣🎩👜💼👟🎒🧥👓🧢")
CLUTTER = (PEOPLE, OTHER_ANIMALS, PROPS, LOOSE_ACCESSORIES)
CLUTTER_SHARES = (0.45, 0.17, 0.28, 0.10)
GROUND_COLOURS = (
    (166, 208, 128),
    (232, 212, 164),
    (196, 198, 204),
    (160, 204, 222),
    (214, 178, 150),
)

OFFICIAL_SIDES = {1024: 15.0, 2048: 27.0, 4096: 21.0}
DECOYS = (4, 6)  # fewest and most, not counting a twin
FIGURE_SIZES = (0.06, 0.11)  # longest edge, as a share of a 1024 px side
CLUTTER_SIZES = (0.04, 0.10)
CLUTTER_COUNT = 200  # at 1024 px
FOREGROUND_SHARE = 0.2  # of the clutter is drawn after the animals
MAX_TILT = 14  # degrees
MAX_HIDDEN = 0.2  # of an animal's pixels
TWIN_SHARE = 0.15  # of scenes show an undressed animal of the agent's species


@dataclass(frozen=True)
class SceneSettings:
    style: Style = "twemoji"
    sides: Mapping[int, float] = field(default_factory=OFFICIAL_SIDES.copy)  # pixels: weight
    dressed_decoy_share: float = 0.25  # of the other species' decoys wear their whole outfit

    def __post_init__(self) -> None:
        if not self.sides or min(self.sides) < 256 or min(self.sides.values()) <= 0:
            raise ValueError(f"sides need at least 256 px and positive weights, not {self.sides}")
        if not 0 <= self.dressed_decoy_share <= 1:
            raise ValueError("the share of dressed decoys must be between 0 and 1")


@dataclass(frozen=True)
class Figure:
    """An animal in a scene; x and y are the centre of its box."""

    is_agent: bool
    species: str
    accessories: int
    x: int
    y: int
    width: int
    height: int

    @property
    def box(self) -> tuple[int, int, int, int]:
        left, top = self.x - self.width // 2, self.y - self.height // 2
        return left, top, left + self.width, top + self.height


def draw_scene(
    agent: str, seed: int, index: int, settings: SceneSettings
) -> tuple[Image.Image, list[Figure]]:
    """Returns the picture and its animals, the agent first."""
    # A spawn key keeps these numbers apart from those of a table with the same seed.
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    weights = np.array(list(settings.sides.values()))
    side = int(rng.choice(list(settings.sides), p=weights / weights.sum()))
    # In larger scenes, things take a smaller share of the side and are more numerous.
    zoom = (1024 / side) ** 0.25
    clutter_count = round(CLUTTER_COUNT / zoom)
    foreground_count = round(clutter_count * FOREGROUND_SHARE)
    scene = _ground(side, rng)

    def clutter(x: int, y: int) -> tuple[Image.Image, tuple[int, int]]:
        """Returns a random person, animal or thing, and its top left corner if centred there."""
        group = CLUTTER[rng.choice(len(CLUTTER), p=CLUTTER_SHARES)]
        drawing = emoji_picture(group[rng.integers(len(group))], settings.style)
        size = side * zoom * rng.uniform(*CLUTTER_SIZES)
        picture = _posed(drawing, size * (0.6 if group is LOOSE_ACCESSORIES else 1), rng)
        return picture, (x - picture.width // 2, y - picture.height // 2)

    for _ in range(clutter_count - foreground_count):
        picture, corner = clutter(*rng.integers(side, size=2).tolist())
        scene.paste(picture, corner, picture)

    figures: list[Figure] = []
    silhouettes = []
    for species, outfit in _cast(agent, settings, rng):
        drawing = figure_picture(species, outfit, int(rng.integers(len(POSES))), settings.style)
        picture, x, y = _place(drawing, figures, side, zoom, rng)
        figure = Figure(not figures, species, len(outfit), x, y, *picture.size)
        scene.paste(picture, figure.box, picture)
        figures.append(figure)
        silhouettes.append(_Silhouette(picture, figure))

    for x, y in rng.integers(side, size=(foreground_count, 2)).tolist():
        picture, corner = clutter(x, y)
        cover = [silhouette.covered_by(picture, corner) for silhouette in silhouettes]
        if all(map(_Silhouette.stays_visible, silhouettes, cover)):
            scene.paste(picture, corner, picture)
            for silhouette, covered in zip(silhouettes, cover, strict=True):
                silhouette.hidden |= covered
    return scene, figures


def _place(
    drawing: Image.Image, others: list[Figure], side: int, zoom: float, rng: np.random.Generator
) -> tuple[Image.Image, int, int]:
    """Returns an animal's picture and a free centre for it. Animals are few, so there is one."""
    while True:
        x, y = rng.integers(side, size=2).tolist()
        picture = _posed(drawing, side * zoom * rng.uniform(*FIGURE_SIZES), rng)
        width, height = picture.size
        is_inside = min(x, side - x) > width / 2 and min(y, side - y) > height / 2
        if is_inside and all(
            abs(x - other.x) > (width + other.width) / 2
            or abs(y - other.y) > (height + other.height) / 2
            for other in others
        ):
            gains = [*rng.uniform(0.85, 1.1) * rng.uniform(0.94, 1.06, 3), 1]
            tinted = (np.asarray(picture) * gains).clip(0, 255).astype(np.uint8)
            return Image.fromarray(tinted), x, y


class _Silhouette:
    """An animal's pixels, and which of them clutter has hidden."""

    def __init__(self, picture: Image.Image, figure: Figure) -> None:
        self.box = figure.box
        self.pixels = _opaque(picture)
        self.hidden = np.zeros_like(self.pixels)

    def covered_by(self, picture: Image.Image, corner: tuple[int, int]) -> np.ndarray:
        left, top, right, bottom = self.box
        x, y = corner
        return self.pixels & _opaque(picture.crop((left - x, top - y, right - x, bottom - y)))

    def stays_visible(self, covered: np.ndarray) -> bool:
        hidden = np.count_nonzero(self.hidden | covered)
        return bool(hidden <= MAX_HIDDEN * np.count_nonzero(self.pixels))


def _opaque(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.getchannel("A")) > 127


def _cast(
    agent: str, settings: SceneSettings, rng: np.random.Generator
) -> list[tuple[str, tuple[str, ...]]]:
    """Returns each animal's species and accessories, the agent first."""
    cast: list[tuple[str, tuple[str, ...]]] = [(agent, OUTFITS[agent])]
    if rng.random() < TWIN_SHARE:
        cast.append((agent, ()))
    # Every other species appears before any repeats, so mere presence does not name the agent.
    others = rng.permutation([species for species in OUTFITS if species != agent])
    for species in np.resize(others, rng.integers(*DECOYS, endpoint=True)).tolist():
        outfit = OUTFITS[species]
        if rng.random() < settings.dressed_decoy_share:
            cast.append((species, outfit))
        else:
            cast.append((species, [(), (), outfit[:1], outfit[1:]][rng.integers(4)]))
    return cast


def _ground(side: int, rng: np.random.Generator) -> Image.Image:
    def colour() -> tuple[int, ...]:
        return tuple((rng.choice(GROUND_COLOURS) + rng.integers(-14, 15, 3)).tolist())

    ground = Image.new("RGB", (side, side), colour())
    pen = ImageDraw.Draw(ground)
    for _ in range(8):
        centre, radii = rng.uniform(0, side, 2), rng.uniform(0.08, 0.3, 2) * side
        pen.ellipse([*centre - radii, *centre + radii], fill=colour())
    for _ in range(2):
        start, end = rng.uniform(0, side, 2)
        road = [(0, start), (side, end)] if rng.random() < 0.5 else [(start, 0), (end, side)]
        pen.line(road, fill=colour(), width=side // 14)
    return ground


def _posed(picture: Image.Image, size: float, rng: np.random.Generator) -> Image.Image:
    """Scales the longest edge to `size`, then mirrors and tilts at random."""
    # One OpenCV warp is several times faster than Pillow's resize and rotate. It would alias when
    # shrinking by more than half, so average whole blocks of pixels first.
    picture = picture.reduce(max(1, int(max(picture.size) / size)))
    scale = size / max(picture.size)
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-MAX_TILT, MAX_TILT), scale)
    matrix[:, 0] *= rng.choice([-1, 1])
    side = round(1.3 * size)  # room for the tilted corners
    matrix[:, 2] = side / 2 - matrix[:, :2] @ picture.size / 2
    picture = Image.fromarray(cv2.warpAffine(np.asarray(picture), matrix, (side, side)))
    return picture.crop(picture.getbbox())
