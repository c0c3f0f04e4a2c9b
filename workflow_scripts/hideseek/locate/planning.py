"""What the workflow must know of a search before any job has run."""

from typing import NamedTuple

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.sources import Source
from hideseek.search.cast import Cast
from hideseek.search.sprites import is_in_sprite_folder

MIN_FOR_A_SCOUT = 40  # With fewer pictures, teaching takes longer than it saves.


class Plan(NamedTuple):
    shards: int  # No more than there are pictures, so that a single one gets all the cores.
    may_scout: bool


def plan_search(folder: str | None, cast: Cast, shards: int, teaching_scenes: int) -> Plan:
    try:
        files = Source(folder, "pictures").names(PICTURE_SUFFIXES)
        count = sum(not is_in_sprite_folder(file) for file in files)
    except UserError:
        count = 0  # The first job explains.
    kinds = {one.kind for one in cast.characters.values()}  # The scout learns kinds, not outfits.
    has_own_kinds = len(kinds) == len(cast.characters)
    may_scout = has_own_kinds and min(count, teaching_scenes) >= MIN_FOR_A_SCOUT
    return Plan(max(1, min(shards, count)), may_scout)
