"""Protects users' files: hideseek deletes or replaces only files that it wrote.

They are recognised by a checksum that was stored after writing. Any other file that is in the way
is renamed to NAME.edited-XXXXXX, with a message.
"""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hideseek.errors import UserError
from hideseek.io.digests import DIGEST_LENGTH, digest
from hideseek.io.files import read_json_or_empty, write_json
from hideseek.io.terminal import say

MANIFEST = ".hideseek-written.json"  # The checksums of what `writing` wrote in a folder.
MARKER = ".hideseek-output"  # Marks a folder that hideseek made, so that it is not read as data.
DISPOSABLE = (".snakemake_timestamp", ".DS_Store", "Thumbs.db")

# A checksum for each file, by its path inside a folder. A single file has the path ".".
Checksums = Mapping[str, str | None]


@contextmanager
def writing(folder: Path, *names: str) -> Iterator[None]:
    """Removes the named files or subfolders of `folder`, and records what the block writes there.

    This is for the subcommands. The workflow keeps the checksums in each job's record.
    """
    folder.mkdir(parents=True, exist_ok=True)
    manifest = read_json_or_empty(folder / MANIFEST)
    for name in names:
        remove(folder / name, manifest.get(name, {}))
    try:
        yield
    finally:
        written = {name: checksums(folder / name) for name in names}
        write_json(read_json_or_empty(folder / MANIFEST) | written, folder / MANIFEST)


def new_file(path: Path) -> Path:
    """Creates an empty file at `path`, or at STEM_2, STEM_3 and so on if that is taken."""
    candidate = path
    for number in itertools.count(2):
        with suppress(FileExistsError):
            candidate.touch(exist_ok=False)
            break
        candidate = path.with_stem(f"{path.stem}_{number}")
    return candidate


def remove(path: Path, written: Checksums) -> None:
    """Deletes a file or a folder. Files that lack their `written` checksum are renamed instead."""
    keep_aside(path, written)
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def keep_aside(path: Path, written: Checksums) -> None:
    """Renames a file that lacks its `written` checksum, or moves such files out of a folder."""
    found = checksums(path)
    foreign = [name for name, now in found.items() if now is None or now != written.get(name)]
    if not foreign:
        return
    candidates = (Path(f"{path}.edited-{digest(found, n)[:6]}") for n in itertools.count())
    kept = next(candidate for candidate in candidates if not os.path.lexists(candidate))
    for name in foreign:
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).rename(kept / name)
    what = str(path / foreign[0])
    if len(foreign) > 1:
        what += f" and {len(foreign) - 1} more"
    say(f"Not as hideseek wrote it: {what}. Kept as {kept}")


def checksums(path: Path) -> Checksums:
    """Returns the checksums of a file, or of all files in a folder. Links are not followed."""
    if not _is_folder(path):
        return {".": None if path.is_symlink() else checksum(path)} if os.path.lexists(path) else {}
    return {
        (entry.relative_to(path) / name).as_posix(): value
        for entry in sorted(path.iterdir())
        if entry.name not in DISPOSABLE
        for name, value in checksums(entry).items()
    }


def checksum(file: Path) -> str | None:
    """Hashes a file's content. Returns None if it is not a regular file."""
    if not file.is_file():
        return None
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:DIGEST_LENGTH]


def make_output_folder(folder: Path) -> None:
    """Creates a folder and marks it as ours, unless it has files or its parent is marked."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise UserError(
            f"{Path(error.filename).absolute()} is a file, or a link to a folder that is not "
            "there. Connect its drive, or choose another folder for the results or the cache."
        ) from error
    if not is_marked(folder.parent) and not any(folder.iterdir()):
        (folder / MARKER).touch()


def is_marked(folder: Path) -> bool:
    return (folder / MARKER).exists()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
