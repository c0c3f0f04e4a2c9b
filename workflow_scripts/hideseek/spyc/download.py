"""Fetches the Spy-C pictures that a run will read, from a repository of unknown layout."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hideseek.datasets.dataset import split_of
from hideseek.errors import UserError, listing
from hideseek.io.downloads import SPYC_BY_HAND, SPYC_ON_HUGGING_FACE
from hideseek.io.downloads.hugging_face import Repository
from hideseek.io.downloads.store import open_store
from hideseek.io.downloads.unpacking import archive_kind, is_hidden
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.sources import Source
from hideseek.spyc.index import PictureFiles

log = logging.getLogger(__name__)


def fetch_pictures(
    folder: str,
    recognise: Callable[[Sequence[str]], PictureFiles],
    every: int,
    teaching_scenes: int,
) -> dict[str, Any]:
    """Fetches every `every`th mission's picture, the first scenes and any sprites.

    `recognise` assigns file names to missions as the index will. The data is the folder's parent,
    which holds the tables and the sprites too. Returns a summary of the download.
    """
    with open_store(folder) as store:
        repository = Repository(SPYC_ON_HUGGING_FACE, store, SPYC_BY_HAND)
        inside = f"{store.folder.name}/"
        present = Source(str(Path(folder).parent), "spyc_data").names(PICTURE_SUFFIXES)
        visible = [path for path in repository.files if not is_hidden(path)]
        loose = {inside + path: path for path in visible if path.lower().endswith(PICTURE_SUFFIXES)}
        names = [name for name in present if not name.startswith(inside)] + list(loose)

        for archives in _likeliest_first(visible):
            with suppress(UserError):  # The archives may hold what is lacking.
                if all(recognise(sorted(names)).pictures.values()):
                    break
            repository.fetch(archives)
            names += [inside + name for archive in archives for name in store.checksums(archive)]

        found = recognise(sorted(names))
        if not any(found.pictures.values()):
            raise UserError(
                f"No picture of {repository.name} on Hugging Face, loose or in a zip, tar or "
                f"parquet file, is named after a test mission. It has: {listing(visible)}. "
                "Set spyc_pictures or spyc_picture_column, or download and unpack the data "
                f"yourself and give its folder as spyc_data. For a newer revision, delete {folder}."
            )
        searched = filter(None, list(found.pictures.values())[::every])
        sprites = [file for file, character in found.sprites.items() if character]
        needed = {*searched, *found.scenes[:teaching_scenes], *sprites}
        repository.fetch([path for name, path in loose.items() if name in needed])
        if left := (loose.keys() & found.pictures.values()) - needed:
            log.info("This trial does not fetch %d pictures, so they may be missing.", len(left))
        fetched = needed & {name for name in names if name.startswith(inside)}
        return repository.host.record(repository.revision, len(fetched)) | {"is_whole": every == 1}


def _likeliest_first(paths: Iterable[str]) -> list[list[str]]:
    """Groups the archives by split and format, with those likeliest to hold test pictures first.

    Those named 'train' come last but are not ruled out: it is Hugging Face's name for a lone split.
    """
    sets = defaultdict(list)
    for path in sorted(paths):
        if kind := archive_kind(path):
            sets[["test", None, "train"].index(split_of(path)), kind].append(path)
    return [sets[key] for key in sorted(sets)]
