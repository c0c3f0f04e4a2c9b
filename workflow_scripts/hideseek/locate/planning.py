"""What the workflow must know of a search before any job has run."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hideseek.config import Settings
from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES, words
from hideseek.io.sources import Source
from hideseek.search.cast import Cast
from hideseek.search.sprites import find_sprites, is_in_sprite_folder

MIN_FOR_A_SCOUT = 40  # With fewer pictures, it sees too few figures to learn from.


class Plan(NamedTuple):
    shards: int  # No more than there are pictures, so that a single one gets all the cores.
    has_sprites: bool  # By the files' names.
    may_scout: bool


def plan_search(settings: Settings, cast: Cast) -> Plan:
    try:
        files = Source(settings.pictures, "pictures").names(PICTURE_SUFFIXES)
    except UserError:
        files = []  # The first job explains.
    count = sum(not is_in_sprite_folder(file) for file in files)
    kinds = {one.kind for one in cast.characters.values()}
    return Plan(
        shards=max(1, min(settings.shards, math.ceil(count / settings.every))),
        has_sprites=bool(find_sprites(files, cast)),
        # The scout learns kinds and not outfits, and gives too few boxes to count with.
        may_scout=len(kinds) == len(cast.characters)
        and min(count, settings.teaching_scenes) >= MIN_FOR_A_SCOUT
        and settings.sightings in range(1, 4),
    )


def unlike_the_cast(distractors: Sequence[str], cast: Cast) -> list[str]:
    """Returns the distractors for the scout's teachers: not 'a dog' beside 'a pink dog'."""
    named = {word for one in cast.characters.values() for word in words(one.kind)}
    return [text for text in distractors if named.isdisjoint(words(text)[-1:])]
