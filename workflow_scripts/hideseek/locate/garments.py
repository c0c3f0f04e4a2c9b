"""What a garment's words tell: its colours, where it is worn, and what resembles it."""

from typing import NamedTuple

from hideseek.names import words

COLOURS = (
    *("red", "orange", "yellow", "green", "blue", "purple"),
    *("pink", "brown", "black", "grey", "white"),
)
SYNONYMS = {
    "gray": "grey",
    "violet": "purple",
    "navy": "blue",
    "gold": "yellow",
    "golden": "yellow",
}
PATTERNS = set(
    words("striped stripe stripes stripy spotted spots dots checked checkered plaid tartan floral")
)
# Shapes of hat, and the words that say that one is meant.
HATS = {
    "top hat": {"top"},
    "baseball cap": {"baseball", "cap"},
    "cowboy hat": {"cowboy", "fedora", "straw", "sun"},
    "bobble hat": {"bobble", "beanie", "woolly", "wool", "knitted", "knit", "pom", "pompom"},
    "helmet": {"helmet", "hard"},
}


class Place(NamedTuple):
    """In figure heights. Its top and bottom are measured down from the top of the head."""

    top: float
    bottom: float
    patch: float  # The side of a square that the garment fills.


HEAD, BODY, LEGS = Place(0, 0.17, 1 / 9), Place(0.4, 0.55, 2 / 9), Place(0.65, 1, 1 / 9)
ANYWHERE = Place(0, 1, 1 / 9)
PLACES = {
    HEAD: "hat cap helmet beanie beret crown fedora turban bonnet headband headscarf hair wig",
    BODY: "shirt sweater jumper pullover sweatshirt hoodie jersey top blouse coat jacket vest "
    "dress robe suit uniform tunic",
    LEGS: "trousers pants jeans shorts skirt leggings tights socks shoes boots sneakers trainers",
}


def colours_in(garment: str) -> list[str]:
    named = (SYNONYMS.get(word, word) for word in words(garment))
    return list(dict.fromkeys(word for word in named if word in COLOURS))


def place_of(garment: str) -> Place:
    """By the last word that tells, since a top hat is a hat."""
    for word in reversed(words(garment.partition(" with ")[0])):
        for place, nouns in PLACES.items():
            if word in nouns.split():
                return place
    return ANYWHERE


def mistaken_for(garment: str) -> list[str]:
    """Garments that the pixels cannot tell from this one: other shapes and patterns."""
    place, own, colours = place_of(garment), set(words(garment)), colours_in(garment)
    others = [hat for hat, signs in HATS.items() if own.isdisjoint(signs)]
    if place == HEAD and len(others) < len(HATS):
        return [_phrase(colours, hat) for hat in others]
    if place != BODY or not colours:
        return []
    noun = words(garment.partition(" with ")[0])[-1]
    if own & PATTERNS:
        return [_phrase(colours[:1], noun)]
    if len(colours) > 1:  # They may well mean stripes.
        return []
    return [_phrase([*colours, "black" if "white" in colours else "white"], f"striped {noun}")]


def _phrase(colours: list[str], noun: str) -> str:
    text = f"{' and '.join(colours)} {noun}".strip()
    return f"{'an' if text[0] in 'aeiou' else 'a'} {text}"
