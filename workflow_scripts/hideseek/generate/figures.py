"""Draws the five animals as whole figures, with or without their accessories.

Figures are SVG drawings, 100 units wide and about 125 tall. They use an emoji where the style has
one that accessories can fit; the rest is drawn here, outlined to match OpenMoji.
"""

import base64
from functools import cache

from PIL import Image

from hideseek.generate.art import Style, emoji_svg, render

OUTFITS = {
    "beaver": ("hard hat", "bow tie"),
    "fox": ("sunglasses", "scarf"),
    "pigeon": ("fedora", "messenger bag"),
    "rabbit": ("sneakers", "backpack"),
    "raccoon": ("hoodie", "round glasses"),
}
# Degrees: how far the head leans, and how far each arm is raised.
POSES = ((0, 20, 20), (-7, 25, 110), (7, 105, 30), (-4, 60, 60), (4, 40, 80))

RENDER_HEIGHT = 448
BLACK, WHITE, RED = "#1d1f22", "#ffffff", "#e0242f"
HOODIE_GREY, HOODIE_SHADE = "#8a8d93", "#686b72"


@cache
def figure_picture(species: str, outfit: tuple[str, ...], pose: int, style: Style) -> Image.Image:
    """Returns an RGBA picture, which is cached: do not draw on it."""
    draw = {
        "beaver": _beaver,
        "fox": _fox,
        "pigeon": _pigeon,
        "rabbit": _rabbit,
        "raccoon": _raccoon,
    }
    outline = f'stroke="{BLACK if style == "openmoji" else "none"}" stroke-width="1.8"'
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-20 -20 150 150">'
        f'<g {outline} stroke-linejoin="round" stroke-linecap="round">'
        f"{draw[species](outfit, pose, style)}</g></svg>"
    )
    return render(svg, RENDER_HEIGHT)


def _beaver(outfit: tuple[str, ...], pose: int, style: Style) -> str:
    hard_hat = _if("hard hat" in outfit, _hard_hat())
    bow_tie = _if("bow tie" in outfit, _bow_tie())
    if style == "twemoji":
        return _leaning(
            _emoji("🦫", style, 0, 10, 110)
            + _placed(hard_hat, "translate(-7 7) rotate(-6 50 30) scale(0.68 0.78)")
            + _placed(bow_tie, "translate(-8 6) rotate(-15 40 54) scale(0.8)"),
            pose,
        )
    fur, pale = "#96623a", "#d9b382"
    bow_tie = _placed(bow_tie, "translate(0 9)")
    tail = _shape("M56 106 Q64 70 92 66 Q112 70 104 92 Q90 114 56 112Z", "#54341f")
    scales = _line("M76 78 L97 95 M85 72 L102 86 M69 88 L88 103 M72 101 L98 74 M85 102 L102 83")
    head = (
        _pair(_oval(28, 24, 6, 6, fur))
        + _oval(50, 41, 26, 23, fur)
        + _shape("M44 49 h12 v13 h-12Z", WHITE)
        + _line("M50 50 v12")
        + _pair(_oval(43, 48, 9, 6, pale) + _oval(38, 36, 2.2, 2.6, BLACK))
        + _oval(50, 43, 5.5, 3.6, BLACK)
    )
    body = _legs(fur, "#54341f") + _torso(fur, pale) + _arms(fur, fur, pose)
    return tail + scales + body + _leaning(head + hard_hat, pose) + bow_tie


def _fox(outfit: tuple[str, ...], pose: int, style: Style) -> str:
    if style == "twemoji":
        fur, pale, head = "#f18f26", "#ffd983", _emoji("🦊", style, 19, 5, 62)
    else:
        fur, pale, head = "#e27022", WHITE, _emoji("🦊", style, 12, -7, 76)
    tail = _shape("M60 106 Q68 70 104 62 Q112 108 60 110Z", fur)
    tail_tip = _shape("M87 69 Q95 64 104 62 Q106 74 103 83 L97 77 L93 79Z", WHITE)
    body = _legs(fur, "#4a2c20") + _torso(fur, pale) + _arms(fur, "#4a2c20", pose)
    head += _if("sunglasses" in outfit, _sunglasses())
    return tail + tail_tip + body + _if("scarf" in outfit, _scarf()) + _leaning(head, pose)


def _pigeon(outfit: tuple[str, ...], pose: int, style: Style) -> str:
    # Neither style has a pigeon: their birds are red, brown or white.
    grey, wing = ("#8d9bb3", "#b9c3d4") if style == "twemoji" else ("#9b9fa8", "#d0cfd4")
    dark = "#4b5468"
    feet = _line("M42 96 v20 l-10 2 m10 -2 l5 3 M56 96 v20 l-9 3 m9 -3 l6 2", "#e5686d", 3.4)
    body = (
        _shape("M78 76 L114 94 L108 104 L68 96Z", dark)
        + _shape("M21 42 Q4 80 32 98 Q62 110 94 88 Q74 62 52 54 L47 36Z", grey)
        + _shape("M21 42 L47 38 L51 53 Q34 62 16 57Z", "#2f9c86")
        + _shape("M16 57 Q34 62 51 53 L55 57 Q36 72 15 65Z", "#8a5ca8")
    )
    folded_wing = _shape("M42 68 Q66 56 98 88 Q52 100 42 68Z", wing) + _line(
        "M72 73 Q72 82 66 87 M82 79 Q81 85 77 88", dark, 3.4
    )
    head = (
        _shape("M20 28 L6 36 L20 38Z", "#5a4a4a")
        + _oval(33, 31, 15.5, 15.5, "#6f7d98")
        + _oval(18, 30, 3, 2, WHITE)
        + _oval(29, 30, 4.4, 4.4, "#f58a1f")
        + _oval(29, 30, 1.8, 1.8, BLACK)
        + _if("fedora" in outfit, _fedora())
    )
    lean, _, lift = POSES[pose]
    return (
        feet
        + body
        + _placed(folded_wing, f"rotate({-lift / 8} 44 68)")
        + _if("messenger bag" in outfit, _messenger_bag())
        + _placed(head, f"rotate({lean} 34 42)")
    )


def _rabbit(outfit: tuple[str, ...], pose: int, style: Style) -> str:
    if style == "twemoji":
        fur, pale, head = "#99aab5", "#e1e8ed", _emoji("🐰", style, 15, -5, 70)
    else:
        fur, pale, head = "#3f3f3f", WHITE, _emoji("🐰", style, 11, -8, 78)
    straps = _pair(_line("M39 65 Q43 78 36 92", "#1f7a3d", 4.5))
    return (
        _oval(29, 100, 8, 8, WHITE)
        + _if("backpack" in outfit, _backpack())
        + _legs(fur, pale)
        + _if("sneakers" in outfit, _pair(_sneaker()))
        + _torso(fur, pale)
        + _arms(fur, pale, pose)
        + _if("backpack" in outfit, straps)
        + _leaning(head, pose)
    )


def _raccoon(outfit: tuple[str, ...], pose: int, style: Style) -> str:
    if style == "twemoji":
        fur, head = "#99aab5", _emoji("🦝", style, 22, 9, 56)
    else:
        fur = "#b0a89c"
        head = (
            _pair(_shape("M27 30 Q21 8 28 10 Q38 12 44 21Z", "#3f3f3f"))
            + _shape("M19 46 Q24 16 50 16 Q76 16 81 46 Q68 60 50 62 Q32 60 19 46Z", fur)
            + _pair(_shape("M21 43 Q30 20 48 27 L47 44Z", WHITE))
            + _pair(_shape("M22 46 Q31 26 47 31 L47 44 L34 54Z", BLACK))
            + _pair(_oval(41, 36, 3.6, 3.6, WHITE) + _oval(41, 36, 0.8, 0.8, BLACK))
            + _oval(50, 51, 11, 9, WHITE)
            + _oval(50, 47, 4, 3, BLACK)
            + _line("M45 54 Q50 57 55 54")
        )
    tail_path = "M64 104 Q98 104 97 68"
    rings = f'<g stroke-dasharray="6 7" stroke-linecap="butt">{_line(tail_path, BLACK, 15)}</g>'
    tail = _line(tail_path, fur, 15) + rings + _oval(97, 67, 7, 7, BLACK)
    if "hoodie" in outfit:
        body = _hoodie() + _arms(HOODIE_GREY, BLACK, pose)
        head = _oval(50, 38, 35, 31, HOODIE_GREY) + _oval(50, 39, 30, 26, HOODIE_SHADE) + head
    else:
        body = _torso(fur, "#e1e8ed") + _arms(fur, BLACK, pose)
    head += _if("round glasses" in outfit, _round_glasses())
    return tail + _legs(fur, BLACK) + body + _leaning(head, pose)


def _legs(fur: str, paw: str) -> str:
    return _pair(_oval(41, 105, 7, 13, fur) + _oval(38, 117, 9, 4.5, paw))


def _torso(fur: str, belly: str) -> str:
    return _oval(50, 82, 20, 26, fur) + _oval(50, 85, 11, 17, belly)


def _arms(sleeve: str, paw: str, pose: int) -> str:
    _, left, right = POSES[pose]
    arm = _oval(33, 80, 5.5, 13, sleeve) + _oval(33, 92, 4.5, 4.5, paw)
    return _placed(arm, f"rotate({left} 33 70)") + _mirrored(_placed(arm, f"rotate({right} 33 70)"))


def _hard_hat() -> str:
    return (
        _shape("M26 27 Q26 3 50 3 Q74 3 74 27Z", "#ff7f11")
        + _shape("M45 1 h10 v22 h-10Z", "#ffa347")
        + _shape("M22 24 h56 q6 3 0 6 h-56 q-6 -3 0 -6Z", "#f26a00")
    )


def _bow_tie() -> str:
    return _pair(_shape("M50 62 L33 53 Q30 62 33 71Z", "#2247c7")) + _oval(50, 62, 4, 5, "#15308f")


def _sunglasses() -> str:
    lens = _shape("M27 29 h21 q0 14 -10 14 q-11 0 -11 -14Z", BLACK)
    return _pair(lens + _line("M32 36 l4 -4", WHITE, 1.2)) + _line("M24 30 h52", BLACK, 3)


def _scarf() -> str:
    return (
        _shape("M53 66 L65 64 L70 98 L57 100Z", "#1d8a74")
        + _line("M57 86 l10 -2 M58 93 l10 -2", WHITE, 2.2)
        + _shape("M30 55 Q50 62 70 55 L72 68 Q50 79 28 68Z", "#27a98f")
    )


def _fedora() -> str:
    return (
        _shape("M18 20 L22 1 Q28 -1 34 4 Q40 -1 46 1 L50 20Z", "#7a5230")
        + _shape("M19 13 H49 L50 20 H18Z", BLACK)
        + _shape("M6 20 Q34 15 62 17 Q56 26 34 24 Q14 26 6 20Z", "#664326")
    )


def _messenger_bag() -> str:
    return (
        _line("M30 82 L46 50 L58 82", "#6b3f1d", 3.5)
        + _shape("M26 79 h36 v21 q0 4 -4 4 h-28 q-4 0 -4 -4Z", "#b9772f")
        + _shape("M26 79 h36 v11 q-18 7 -36 0Z", "#8f5620")
        + _shape("M41 90 h6 v7 h-6Z", "#ffd34d")
    )


def _sneaker() -> str:
    return (
        _shape("M34 105 h14 v14 h-29 q0 -8 15 -9Z", RED)
        + _shape("M18 118 h30 v5 h-30Z", WHITE)
        + _line("M31 111 l3 3 M35 109 l3 3", WHITE, 1.6)
    )


def _backpack() -> str:
    return (
        _shape("M52 56 H76 Q87 56 87 68 V96 Q87 101 80 101 H52Z", "#2fa355")
        + _shape("M76 79 H89 Q93 79 93 84 V94 Q93 98 89 98 H76Z", "#f2c230")
        + _line("M66 67 H86 M68 56 q5 -8 10 0", "#17602f", 2.4)
    )


def _hoodie() -> str:
    return (
        _shape("M33 60 H67 Q74 80 72 105 H28 Q26 80 33 60Z", HOODIE_GREY)
        + _shape("M40 88 H60 L65 100 H35Z", HOODIE_SHADE)
        + _pair(_line("M45 68 v14", WHITE, 1.8))
    )


def _round_glasses() -> str:
    # Gold, because a dark frame vanishes on the raccoon's mask.
    gold = "#f5c542"
    lens = f'<circle cx="39" cy="36" r="9" fill="#cfeaff55" stroke="{gold}" stroke-width="2.6"/>'
    return _pair(lens + _line("M30 35 l-6 -2 M48 35 h2", gold, 2.4))


def _emoji(emoji: str, style: Style, x: float, y: float, side: float) -> str:
    data = base64.b64encode(emoji_svg(emoji, style).encode()).decode()
    box = f'x="{x}" y="{y}" width="{side}" height="{side}"'
    return f'<image {box} href="data:image/svg+xml;base64,{data}"/>'


def _oval(x: float, y: float, x_radius: float, y_radius: float, colour: str) -> str:
    return f'<ellipse cx="{x}" cy="{y}" rx="{x_radius}" ry="{y_radius}" fill="{colour}"/>'


def _shape(path: str, colour: str) -> str:
    return f'<path d="{path}" fill="{colour}"/>'


def _line(path: str, colour: str = BLACK, width: float = 1.4) -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _placed(drawing: str, transform: str) -> str:
    return f'<g transform="{transform}">{drawing}</g>'


def _leaning(drawing: str, pose: int) -> str:
    return _placed(drawing, f"rotate({POSES[pose][0]} 50 60)")


def _mirrored(drawing: str) -> str:
    return _placed(drawing, "translate(100 0) scale(-1 1)")


def _pair(drawing: str) -> str:
    return drawing + _mirrored(drawing)


def _if(shown: bool, drawing: str) -> str:
    return drawing if shown else ""
