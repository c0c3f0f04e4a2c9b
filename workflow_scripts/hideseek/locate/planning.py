"""What the workflow must know of a search before any job has run."""

import math
from typing import NamedTuple

from hideseek.config import Settings
from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.sources import Source
from hideseek.search.cast import Cast
from hideseek.search.sprites import find_sprites, is_in_sprite_folder


class LocatePlan(NamedTuple):
    shards: int  # No more than there are pictures, so that a single one gets all the cores.
    has_sprites: bool  # By the files' names.


def plan_search(settings: Settings, cast: Cast) -> LocatePlan:
    try:
        files = Source(settings.pictures, "pictures").names(PICTURE_SUFFIXES)
    except UserError:
        files = []  # The first job explains.
    count = sum(not is_in_sprite_folder(file) for file in files)
    return LocatePlan(
        shards=max(1, min(settings.shards, math.ceil(count / settings.every))),
        has_sprites=bool(find_sprites(files, cast)),
    )
