"""What the models are asked about each character. Like the models, this reads only English."""

from collections.abc import Sequence
from typing import NamedTuple

from hideseek.io.names import words
from hideseek.locate.garments import mistaken_for
from hideseek.search import prompts
from hideseek.search.cast import Cast, Character

# Any of these may be said of someone who is described by another of them.
PEOPLE = set(
    words("""
    person people human man woman child kid boy girl teenager lady gentleman guy tourist traveller
    traveler worker firefighter character wizard witch pirate king queen prince princess knight
    clown soldier sailor captain cowboy ninja viking superhero spy detective thief robber policeman
    policewoman officer doctor nurse chef farmer teacher student scientist astronaut explorer hiker
    runner cyclist player dancer musician magician elf baby toddler adult villain mother father
    grandmother grandfather grandma grandpa figure someone somebody male female
    """)
)
# Other words for the animals among the usual distractors.
ANIMALS = {
    **{"puppy": "dog", "kitten": "cat", "calf": "cow", "bull": "cow", "piglet": "pig"},
    **dict.fromkeys(["pony", "foal"], "horse"),
    **dict.fromkeys(["hen", "rooster", "chick"], "chicken"),
}
FILLERS = {"a", "an", "the", "of", "in", "with", "and", "wearing"}


class Description(NamedTuple):
    """The classifier's sentences for one character."""

    plain: str
    dressed: str
    rivals: list[str]  # What else a crop may show.
    garments: list[list[str]]  # Each as it is, then what it may be mistaken for.


def describe(cast: Cast, template: str, distractors: Sequence[str]) -> dict[str, Description]:
    def sentence(text: str) -> str:
        return template.replace("{}", text)

    descriptions = {}
    for name, one in cast.characters.items():
        garments = [
            [sentence(f"{one.kind} wearing {garment}") for garment in [worn, *mistaken_for(worn)]]
            for worn in one.wears
        ]
        descriptions[name] = Description(
            sentence(one.kind),
            sentence(one.dressed),
            list(dict.fromkeys(map(sentence, [*_rivals(one, cast, distractors), "something"]))),
            garments,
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
        texts += [*one.rivals, *(text for garment in one.garments for text in garment)]
    return list(dict.fromkeys(texts))


def detector_texts(cast: Cast) -> list[str]:
    """The scout's queries, and each garment alone: the detector sees those best."""
    garments = [garment for one in cast.characters.values() for garment in one.wears]
    return [*prompts.detector_texts(cast), *garments]


def is_person(character: Character) -> bool:
    suffixes = ("man", "boy", "girl")
    return any(word in PEOPLE or word.endswith(suffixes) for word in words(character.kind))


def _rivals(one: Character, cast: Cast, distractors: Sequence[str]) -> list[str]:
    if is_person(one) and one.wears:
        return []  # In a crowd, the tree or the car beside someone would cancel them.
    others = [other for other in cast.characters.values() if other.kind != one.kind]
    dressed = [other.dressed for other in others if other.wears]
    plain = [other.kind for other in others if not (is_person(one) and is_person(other))]
    return [*dressed, *plain, *harmless(distractors, cast)]


def _may_describe(distractor: str, character: Character) -> bool:
    """Then it would cancel the character, as 'a person' does 'a man'."""
    own = {ANIMALS.get(word, word) for word in words(character.kind)} - FILLERS
    return not (own | PEOPLE if is_person(character) else own).isdisjoint(words(distractor))
