"""Where on a figure a garment is worn."""

from typing import NamedTuple

from hideseek.names import words


class Place(NamedTuple):
    """In figure heights. Its top and bottom are measured down from the top of the head."""

    top: float
    bottom: float
    patch: float  # The side of a square that the garment fills.


HEAD, BODY, LEGS = Place(0, 0.2, 1 / 9), Place(0.35, 0.6, 1 / 5), Place(0.65, 1, 1 / 9)
ANYWHERE = Place(0, 1, 1 / 9)
PLACES = {
    HEAD: "hat cap helmet beanie beret crown fedora turban bonnet headband headscarf hair wig",
    BODY: "shirt sweater jumper pullover sweatshirt hoodie jersey top blouse coat jacket vest "
    "dress robe suit uniform tunic",
    LEGS: "trousers pants jeans shorts skirt leggings tights socks shoes boots sneakers trainers",
}


def place_of(garment: str) -> Place:
    """By the last word that tells, since a top hat is a hat."""
    for word in reversed(words(garment.partition(" with ")[0])):
        for place, nouns in PLACES.items():
            if word in nouns.split():
                return place
    return ANYWHERE
