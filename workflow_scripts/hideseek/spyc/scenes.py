"""Lists the missions to search, each with its picture's file and content."""

from pathlib import Path
from typing import NamedTuple

from hideseek.io.pictures import content_digests
from hideseek.io.sources import Source
from hideseek.spyc.index import Index


class Scene(NamedTuple):
    mission: str  # The id's key.
    id: str
    file: str | None  # None where the picture is missing.
    digest: str | None


def list_scenes(source: Source, index: Index, every: int, cache: Path) -> list[Scene]:
    chosen = list(index["pictures"].items())[::every]
    digests = content_digests(source, [file for _, file in chosen if file], cache)
    return [
        Scene(key, index["ids"][key], file, digests[file] if file else None) for key, file in chosen
    ]
