"""Draws cartoon people as SVG, 100 units tall with their hats."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from hideseek.generate.art import render

COLOURS = {
    "red": "#d8262c",
    "orange": "#f58220",
    "yellow": "#f7d51d",
    "green": "#2f9e44",
    "blue": "#2563c9",
    "purple": "#7d3ca8",
    "pink": "#f58fbd",
    "brown": "#7a4a26",
    "black": "#222226",
}
WHITE, INK = "#fbfaf5", "#1c1a1a"
SKINS = ("#f9d5b8", "#f2bd98", "#d99f6f", "#a8703f", "#70462a")
HAIRS = ("#2a211c", "#5a381e", "#b4611f", "#e3c264", "#bdbdbd")
HATS = {
    "bobble hat": "M-10 15 Q-10 4 0 4 Q10 4 10 15Z M0 -2 a3.5 3.5 0 1 0 .1 0Z M-10 12 h20 v4 h-20Z",
    "top hat": "M-8 14 L-9 -2 H9 L8 14Z M-14 13 h28 v3 h-28Z",
    "baseball cap": "M-10 16 Q-10 5 0 5 Q10 5 10 16Z M4 13 Q16 12 20 17 H4Z",
    "cowboy hat": "M-8 14 L-6 2 L0 4 L6 2 L8 14Z M-19 8 Q0 18 19 8 Q16 18 0 17 Q-16 18 -19 8Z",
}
TOPS = {"shirt": 63, "coat": 76, "dress": 80}  # How far down each reaches.


@dataclass(frozen=True)
class Outfit:
    kind: str
    top: str
    top_colour: str
    is_striped: bool
    hat: str | None
    hat_colour: str
    trousers_colour: str
    has_glasses: bool

    @property
    def wears(self) -> list[str]:
        """Names the top, the hat, and one thing more."""
        pattern = " and white striped" if self.is_striped else ""
        return [
            _with_article(f"{self.top_colour}{pattern} {self.top}"),
            *([_with_article(f"{self.hat_colour} {self.hat}")] if self.hat else []),
            "glasses" if self.has_glasses else f"{self.trousers_colour} trousers",
        ]


def random_outfit(rng: np.random.Generator) -> Outfit:
    is_woman = rng.random() < 0.5
    top_colour, hat_colour, trousers_colour = rng.choice(list(COLOURS), 3).tolist()
    return Outfit(
        kind="a woman" if is_woman else "a man",
        top=str(rng.choice(["shirt", "dress" if is_woman else "shirt", "coat"])),
        top_colour=top_colour,
        is_striped=rng.random() < 0.2,
        hat=str(rng.choice(list(HATS))) if rng.random() < 0.4 else None,
        hat_colour=hat_colour,
        trousers_colour=trousers_colour,
        has_glasses=rng.random() < 0.2,
    )


def person_picture(
    outfit: Outfit, height: int, is_inked: bool, rng: np.random.Generator
) -> Image.Image:
    """Draws a person in a random pose and build, with or without outlines."""
    skin, hair = str(rng.choice(SKINS)), str(rng.choice(HAIRS))
    colour, hem = COLOURS[outfit.top_colour], TOPS[outfit.top]
    cloth = "url(#stripes)" if outfit.is_striped else colour

    def limb(path: str, paint: str, width: float) -> str:
        return (_line(path, INK, width + 2) if is_inked else "") + _line(path, paint, width)

    parts = []
    for side in (-1, 1):
        foot = side * rng.uniform(3, 14)
        parts.append(limb(f"M{5 * side} 62 L{foot} 94", COLOURS[outfit.trousers_colour], 8))
        parts.append(_line(f"M{foot} 97 h6", INK, 5))
    if outfit.kind == "a woman":
        parts.append(_shape("M-10 15 Q-16 34 -12 40 H12 Q16 34 10 15Z", hair))
    flare = {"shirt": 10, "coat": 13, "dress": 18}[outfit.top]
    parts.append(_shape(f"M-10 34 Q0 29 10 34 L10 52 L{flare} {hem} H{-flare} L-10 52Z", cloth))
    if outfit.top == "coat":
        parts.append(_line(f"M-5 33 L0 44 L5 33 M0 44 V{hem}", INK, 1))
    for side in (-1, 1):
        upper = np.radians(rng.uniform(8, 80))
        lower = upper + np.radians(rng.uniform(-50, 90))
        elbow = np.array([side * (10 + 13 * np.sin(upper)), 36 + 13 * np.cos(upper)])
        hand = elbow + 13 * np.array([side * np.sin(lower), np.cos(lower)])
        parts.append(limb(f"M{10 * side} 36 L{elbow[0]} {elbow[1]} {hand[0]} {hand[1]}", cloth, 6))
        parts.append(f'<circle cx="{hand[0]}" cy="{hand[1]}" r="3.2" fill="{skin}"/>')
    parts.append(_head(outfit, skin, hair, rng))

    build = rng.uniform(0.85, 1.2) * rng.choice([-1, 1])
    return render(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-60 -10 120 120">'
        '<pattern id="stripes" width="200" height="9" x="-100" patternUnits="userSpaceOnUse">'
        f'<path d="M0 0 h200 v9 H0Z" fill="{WHITE}"/><path d="M0 0 h200 v5 H0Z" fill="{colour}"/>'
        f'</pattern><g stroke="{INK if is_inked else "none"}" stroke-linejoin="round" '
        f'stroke-linecap="round" transform="rotate({rng.normal(0, 7)} 0 50) scale({build} 1)">'
        f"{''.join(parts)}</g></svg>",
        round(1.2 * height),
    )


def _head(outfit: Outfit, skin: str, hair: str, rng: np.random.Generator) -> str:
    gaze = rng.uniform(0, 3)
    face = _line("M-4 21 v.5 M4 21 v.5", INK, 2) + _line("M-3 27 q3 2.5 6 0", INK, 1)
    if outfit.has_glasses:
        lenses = "M-4.2 17.3 a3.7 3.7 0 1 0 .1 0 M4.2 17.3 a3.7 3.7 0 1 0 .1 0"
        face = f'<path d="{lenses}" fill="{WHITE}" stroke="{INK}" stroke-width="1.4"/>' + face
    return (
        f'<ellipse cy="22" rx="9.5" ry="11" fill="{skin}"/>'
        + _shape("M-10 22 Q-12 8 0 9 Q12 8 10 19 Q2 13 -7 16Z", hair)
        + f'<g transform="translate({gaze})">{face}</g>'
        + (_shape(HATS[outfit.hat], COLOURS[outfit.hat_colour]) if outfit.hat else "")
    )


def _shape(path: str, paint: str) -> str:
    return f'<path d="{path}" fill="{paint}"/>'


def _line(path: str, paint: str, width: float) -> str:
    return f'<path d="{path}" fill="none" stroke="{paint}" stroke-width="{width}"/>'


def _with_article(thing: str) -> str:
    return f"{'an' if thing[0] in 'aeiou' else 'a'} {thing}"
