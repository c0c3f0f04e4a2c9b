"""What a garment's words tell: its colours, where it is worn, and what resembles it."""

from typing import NamedTuple

from hideseek.io.names import words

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
PATTERNS = ("strip", "hoop", "banded", "spot", "dot", "check", "chequ", "plaid", "tartan", "flor")
# Shapes of hat, and the words that say that one is meant.
HATS = {
    "top hat": {"top"},
    "baseball cap": {"baseball"},
    "cowboy hat": {"cowboy", "fedora", "straw", "sun"},
    "bobble hat": {"bobble", "beanie", "woolly", "wool", "knitted", "knit", "pom", "pompom"},
    "helmet": {"helmet", "hard"},
}


class Place(NamedTuple):
    """In figure heights. Its top and bottom are measured down from the top of the head."""

    top: float
    bottom: float
    patch: float  # The side of a square that the garment fills.


HEAD, BODY, LEGS = Place(0.02, 0.15, 1 / 9), Place(0.4, 0.55, 2 / 9), Place(0.65, 1, 1 / 9)
FACE, ANYWHERE, TOO_THIN = Place(0.2, 0.32, 1 / 9), Place(0, 1, 1 / 9), Place(0, 1, 0)
NOUNS = {
    HEAD: "hat cap helmet beanie beret crown fedora turban bonnet headband headscarf hair wig",
    BODY: "shirt tshirt tee sweater jumper pullover sweatshirt hoodie jersey top blouse coat "
    "jacket vest dress robe suit uniform tunic",
    LEGS: "trousers pants jeans shorts skirt leggings tights socks shoes boots sneakers trainers",
    ANYWHERE: "scarf bandana cape cloak apron gloves beard backpack rucksack bag umbrella",
    TOO_THIN: "glasses spectacles eyeglasses stick cane staff tie belt necklace",
}
PLACES = {noun: place for place, nouns in NOUNS.items() for noun in nouns.split()}


def noun_of(garment: str) -> str:
    """The last word that tells, since a top hat is a hat."""
    own = words(garment.lower().partition(" with ")[0])
    return next((word for word in reversed(own) if word in PLACES), "")


def place_of(garment: str) -> Place:
    return PLACES.get(noun_of(garment), ANYWHERE)


def is_patterned(garment: str) -> bool:
    return any(word.startswith(PATTERNS) for word in words(garment))


def colours_in(garment: str) -> list[str]:
    """Those of a coat with white stripes, but not the gold of its buttons."""
    cloth, _, detail = garment.lower().partition(" with ")
    named = (SYNONYMS.get(word, word) for word in words(garment if is_patterned(detail) else cloth))
    return list(dict.fromkeys(word for word in named if word in COLOURS))


def mistaken_for(garment: str) -> list[str]:
    """Garments that the pixels cannot tell from this one: other shapes and patterns."""
    place, colours, noun = place_of(garment), colours_in(garment), noun_of(garment)
    others = [hat for hat, signs in HATS.items() if signs.isdisjoint(words(garment))]
    if place == HEAD and len(others) < len(HATS):
        return [_phrase(colours, hat) for hat in others]
    if place != BODY or not colours:
        return []
    if is_patterned(garment):
        return [_phrase(colours[:1], noun)]
    if len(colours) > 1:  # They may well mean stripes.
        return []
    return [_phrase([*colours, "black" if "white" in colours else "white"], f"striped {noun}")]


def _phrase(colours: list[str], noun: str) -> str:
    text = f"{' and '.join(colours)} {noun}".strip()
    return f"{'an' if text[0] in 'aeiou' else 'a'} {text}"
