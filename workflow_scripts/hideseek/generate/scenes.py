"""Crowded cartoon scenes, each with one agent and several decoys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from hideseek.generate.art import STYLES, Style, emoji_picture
from hideseek.generate.backdrops import cut_backdrop, match_lighting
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
TWIN_SHARE = 0.15  # of scenes show an undressed animal of the agent's species
FIGURE_SIZES = (0.06, 0.11)  # longest edge, as a share of a 1024 px side
CLUTTER_SIZES = (0.04, 0.10)
CLUTTER_COUNT = 200  # at 1024 px
FOREGROUND_SHARE = 0.2  # of the clutter is drawn after the animals
MAX_TILT = 14  # degrees
MAX_HIDDEN = 0.2  # of an animal's pixels
PERSPECTIVE_SIZES = (0.03, 0.2)  # at the top and at the bottom, as a share of the side
CLUTTER_ON_A_BACKDROP = 0.25  # of the usual count, since the backdrop is crowded itself


@dataclass(frozen=True)
class SceneSettings:
    style: Style = "twemoji"
    sides: Mapping[int, float] = field(default_factory=OFFICIAL_SIDES.copy)  # pixels: weight
    dressed_decoy_share: float = 0.25  # of the other species' decoys wear their whole outfit
    backdrops: Path | None = None  # a folder of pictures, on which figures stand in perspective

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise ValueError(f"style must be one of {STYLES}, not {self.style!r}")
        if not self.sides or min(self.sides) < 256 or min(self.sides.values()) <= 0:
            raise ValueError(f"sides need at least 256 px and positive weights, not {self.sides}")
        if not 0 <= self.dressed_decoy_share <= 1:
            raise ValueError("dressed_decoy_share must be between 0 and 1")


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
    """Return the picture and its animals, the agent first."""
    # A spawn key keeps these numbers apart from those of a table with the same seed.
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    weights = np.array(list(settings.sides.values()))
    side = int(rng.choice(list(settings.sides), p=weights / weights.sum()))
    stage = _Stage(side, settings, rng)
    foreground_count = round(stage.clutter_count * FOREGROUND_SHARE)
    for _ in range(stage.clutter_count - foreground_count):
        picture, corner = stage.clutter(*rng.integers(side, size=2).tolist())
        stage.scene.paste(picture, corner, picture)

    figures: list[Figure] = []
    silhouettes = []
    for species, worn in _cast(agent, settings, rng):
        drawing = figure_picture(species, worn, int(rng.integers(len(POSES))), settings.style)
        picture, x, y = stage.place(drawing, figures)
        figure = Figure(not figures, species, len(worn), x, y, *picture.size)
        stage.scene.paste(picture, figure.box, picture)
        figures.append(figure)
        silhouettes.append(_Silhouette(picture, figure))

    places = rng.integers(side, size=(foreground_count, 2)).tolist()
    if settings.backdrops:  # Something stands in front of most animals.
        places += [
            (one.x + round(rng.uniform(-0.6, 0.6) * one.height), one.box[3]) for one in figures
        ]
    for x, y in places:
        picture, corner = stage.clutter(x, y)
        cover = [silhouette.covered_by(picture, corner) for silhouette in silhouettes]
        if all(map(_Silhouette.stays_visible, silhouettes, cover)):
            stage.scene.paste(picture, corner, picture)
            for silhouette, covered in zip(silhouettes, cover, strict=True):
                silhouette.hidden |= covered
    return stage.scene, figures


class _Stage:
    """Holds a scene's background, and scales and relights figures for their place on it."""

    def __init__(self, side: int, settings: SceneSettings, rng: np.random.Generator) -> None:
        self._side, self._settings, self._rng = side, settings, rng
        # Larger scenes show more: things take a smaller share of the side, and are more numerous.
        self._zoom = (1024 / side) ** 0.25
        self.clutter_count = round(CLUTTER_COUNT / self._zoom)
        if settings.backdrops:
            self.scene, self._blur = cut_backdrop(settings.backdrops, side, rng)
            self.clutter_count = round(CLUTTER_ON_A_BACKDROP * self.clutter_count)
        else:
            self.scene = _ground(side, rng)

    def clutter(self, x: int, y: int) -> tuple[Image.Image, tuple[int, int]]:
        """Returns a person, animal or thing for this place, and its top left corner."""
        group = CLUTTER[self._rng.choice(len(CLUTTER), p=CLUTTER_SHARES)]
        drawing = emoji_picture(group[self._rng.integers(len(group))], self._settings.style)
        size = self._size(CLUTTER_SIZES, y) * (0.6 if group is LOOSE_ACCESSORIES else 1)
        picture = self._relit(_posed(drawing, size, self._rng), x, y)
        return picture, (x - picture.width // 2, y - picture.height // 2)

    def place(self, drawing: Image.Image, others: list[Figure]) -> tuple[Image.Image, int, int]:
        """Returns an animal's picture and centre. They are few, so there always is a free place."""
        while True:
            x, y = self._rng.integers(self._side, size=2).tolist()
            picture = _posed(drawing, self._size(FIGURE_SIZES, y), self._rng)
            width, height = picture.size
            is_inside = min(x, self._side - x) > width / 2 and min(y, self._side - y) > height / 2
            if is_inside and all(
                abs(x - other.x) > (width + other.width) / 2
                or abs(y - other.y) > (height + other.height) / 2
                for other in others
            ):
                return self._relit(_tinted(picture, self._rng), x, y), x, y

    def _size(self, usual_shares: tuple[float, float], y: int) -> float:
        if self._settings.backdrops:
            far, near = PERSPECTIVE_SIZES
            return self._side * far * (near / far) ** (y / self._side)
        return self._side * self._zoom * self._rng.uniform(*usual_shares)

    def _relit(self, picture: Image.Image, x: int, y: int) -> Image.Image:
        if not self._settings.backdrops:
            return picture
        reach = picture.height
        patch = np.clip([x - reach, y - reach, x + reach, y + reach], 0, self._side)
        return match_lighting(picture, self.scene.crop(tuple(patch)), self._blur)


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
    """Each animal's species and what it wears."""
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
    """Scale the longest edge to `size`, then mirror and tilt at random."""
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


def _tinted(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    gains = [*rng.uniform(0.85, 1.1) * rng.uniform(0.94, 1.06, 3), 1]
    return Image.fromarray((np.asarray(picture) * gains).clip(0, 255).astype(np.uint8))
