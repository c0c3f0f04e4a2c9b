"""What the models are asked about each character. Like the models, this reads only English."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hideseek.cast import Cast, Character
from hideseek.names import words
from hideseek.vision import prompts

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
# Any of these may be said of someone who is described by another of them.
PEOPLE = {
    *("person", "people", "human", "man", "woman", "child", "kid", "boy", "girl", "teenager"),
    *("lady", "gentleman", "guy", "tourist", "traveller", "worker", "firefighter", "character"),
    *("wizard", "witch", "pirate", "king", "queen", "prince", "princess", "knight", "clown"),
    *("soldier", "sailor", "captain", "cowboy", "ninja", "viking", "superhero", "spy", "detective"),
    *(
        "thief",
        "robber",
        "policeman",
        "policewoman",
        "officer",
        "doctor",
        "nurse",
        "chef",
        "farmer",
    ),
    *("teacher", "student", "scientist", "astronaut", "explorer", "hiker", "runner", "cyclist"),
    *("player", "dancer", "musician", "magician", "elf", "baby", "toddler", "adult", "villain"),
    *("mother", "father", "grandmother", "grandfather", "grandma", "grandpa", "traveler"),
}
# Other words for the animals among the usual distractors.
ANIMALS = {
    **{"puppy": "dog", "kitten": "cat", "calf": "cow", "bull": "cow", "piglet": "pig"},
    **{
        "pony": "horse",
        "foal": "horse",
        "hen": "chicken",
        "rooster": "chicken",
        "chick": "chicken",
    },
}
FILLERS = {"a", "an", "the", "of", "in", "with", "and", "wearing"}


class Description(NamedTuple):
    """The classifier's sentences for one character."""

    plain: str
    dressed: str
    rivals: list[str]  # What else a crop may show.
    colourings: list[list[str]]  # For each coloured garment: as it is, then in each other colour.


def describe(cast: Cast, template: str, distractors: Sequence[str]) -> dict[str, Description]:
    def sentence(text: str) -> str:
        return template.replace("{}", text)

    descriptions = {}
    for name, one in cast.characters.items():
        others = [other for other in cast.characters.values() if other.kind != one.kind]
        rivals = [other.dressed for other in others if other.wears]
        rivals += [other.kind for other in others if not (is_person(one) and is_person(other))]
        rivals += harmless(distractors, cast)
        colourings = [
            [sentence(f"{one.kind} wearing {garment}") for garment in _in_every_colour(worn)]
            for worn in one.wears
            if colours_in(worn)
        ]
        descriptions[name] = Description(
            sentence(one.kind),
            sentence(one.dressed),
            list(dict.fromkeys(map(sentence, [*rivals, "something"]))),
            colourings,
        )
    return descriptions


def harmless(distractors: Sequence[str], cast: Cast) -> list[str]:
    """Those that cancel no character. The scout's teachers set one list against them all."""
    characters = cast.characters.values()
    return [text for text in distractors if not any(_may_describe(text, c) for c in characters)]


def classifier_texts(cast: Cast, template: str, distractors: Sequence[str]) -> list[str]:
    """The scout's sentences and those of `describe`."""
    texts = prompts.classifier_texts(cast, template, distractors)
    for one in describe(cast, template, distractors).values():
        texts += [*one.rivals, *(text for garment in one.colourings for text in garment)]
    return list(dict.fromkeys(texts))


def detector_texts(cast: Cast) -> list[str]:
    """The scout's queries, and each garment alone: the detector sees those best."""
    garments = [garment for one in cast.characters.values() for garment in one.wears]
    return [*prompts.detector_texts(cast), *garments]


def is_person(character: Character) -> bool:
    return not PEOPLE.isdisjoint(words(character.kind))


def colours_in(garment: str) -> list[str]:
    named = (SYNONYMS.get(word, word) for word in words(garment))
    return list(dict.fromkeys(word for word in named if word in COLOURS))


def _may_describe(distractor: str, character: Character) -> bool:
    """Then it would cancel the character, as 'a person' does 'a man'."""
    own = {ANIMALS.get(word, word) for word in words(character.kind)} - FILLERS
    return not (own | PEOPLE if is_person(character) else own).isdisjoint(words(distractor))


def _in_every_colour(garment: str) -> list[str]:
    """As it is, then with its first colour changed: red and white becomes blue and white."""
    first = rf"\b(an? )?({'|'.join([*COLOURS, *SYNONYMS])})\b"

    def recoloured(colour: str) -> str:
        article = "an " if colour == "orange" else "a "
        return re.sub(first, lambda old: article * bool(old[1]) + colour, garment.lower(), count=1)

    return [garment, *(recoloured(one) for one in COLOURS if one not in colours_in(garment))]
