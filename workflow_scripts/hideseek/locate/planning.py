"""What the workflow must know of a search before any job has run."""

import math
from typing import NamedTuple

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.sources import Source
from hideseek.search.cast import Cast
from hideseek.search.sprites import find_sprites, is_in_sprite_folder


class Plan(NamedTuple):
    shards: int  # No more than there are pictures, so that a single one gets all the cores.
    has_sprites: bool  # By the files' names. Without any, the backbone need not be fetched.


def plan_search(folder: str | None, cast: Cast, shards: int, every: int) -> Plan:
    try:
        files = Source(folder, "pictures").names(PICTURE_SUFFIXES)
    except UserError:
        files = []  # The first job explains.
    count = math.ceil(sum(not is_in_sprite_folder(file) for file in files) / every)
    return Plan(max(1, min(shards, count)), bool(find_sprites(files, cast)))
