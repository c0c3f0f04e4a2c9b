"""A description written as one sentence, taken apart into a kind and single garments."""

import re
from itertools import pairwise

from hideseek.locate.garments import PLACES
from hideseek.search.cast import Cast, Character

NOUN = re.compile(rf"\b({'|'.join(PLACES)})\b", re.IGNORECASE)
JOINT = re.compile(r"(?:\s*[,;&]|\s+(?:and|with|wearing|carrying|holding)\b)+\s*", re.IGNORECASE)
BEFORE_THE_OUTFIT = (" wearing ", " dressed in ", " in ", " with ")


def itemised(cast: Cast) -> Cast:
    return Cast(characters={name: _itemised(one) for name, one in cast.characters.items()})


def _itemised(character: Character) -> Character:
    kind, wears = character.kind, character.wears
    for joint in BEFORE_THE_OUTFIT:
        wearer, _, outfit = kind.partition(joint)
        if NOUN.search(outfit):
            kind, wears = wearer.rstrip(","), [outfit, *wears]
    garments = [garment for outfit in wears for garment in _garments(outfit)]
    return Character(kind=kind, wears=garments, aliases=character.aliases)


def _garments(outfit: str) -> list[str]:
    if outfit.endswith(" on it"):  # A shirt with a crown on it.
        return [outfit]
    garments, start = [], 0
    for before, after in pairwise(NOUN.finditer(outfit)):
        if joints := list(JOINT.finditer(outfit, before.end(), after.start())):
            # 'A coat with gold buttons and a red and white hat' parts where the article is.
            opening = [one for one in joints if outfit.startswith(("a ", "an "), one.end())]
            joint = opening[-1] if opening else joints[0]
            garments.append(outfit[start : joint.start()])
            start = joint.end()
    return [*garments, outfit[start:]]
