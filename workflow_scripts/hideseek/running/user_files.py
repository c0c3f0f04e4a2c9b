"""Refuses a run whose outputs would replace the user's input files or land among them."""

from collections.abc import Mapping
from pathlib import Path

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES, TABLE_SUFFIXES
from hideseek.io.outputs import is_marked
from hideseek.io.sources import Source


class UserFiles:
    """The paths that the settings name. They are compared by inode, whatever their spelling."""

    def __init__(self, locations: Mapping[str, str | None]) -> None:
        paths = {setting: Path(location) for setting, location in locations.items() if location}
        self._paths = {setting: path for setting, path in paths.items() if path.exists()}
        self._ancestries = {setting: _ancestry(path) for setting, path in self._paths.items()}

    def inputs_within(self, path: Path) -> list[str]:
        """Returns the settings whose input is `path`, or lies inside it."""
        own = _identity(path)
        return [setting for setting, ancestry in self._ancestries.items() if own in ancestry]

    def inputs_around(self, path: Path) -> list[str]:
        """Returns the settings whose input is `path`, or a folder that contains it."""
        around = _ancestry(path)
        return [setting for setting, ancestry in self._ancestries.items() if ancestry[0] in around]

    def check_folder(self, folder: Path, setting: str) -> None:
        """Refuses an output folder that is an input, or a part of one.

        A new folder inside the data is harmless, since it gets a marker and is not read as data.
        """
        for given in self.inputs_around(folder):
            if given in self.inputs_within(folder) or _holds_data(folder):
                raise self._refusal(folder, setting, given)

    def check_download(self, folder: Path, downloads: Path) -> None:
        """Refuses to download among the user's files, unless a download made the folder."""
        if (folder / ".download").exists():
            return
        around = self.inputs_around(downloads) if _holds_data(downloads) else []
        for given in self._clashes(folder, downloads) + around:
            raise self._refusal(folder, "downloads", given)

    def check_output(self, path: Path, results: Path) -> None:
        """Refuses an output that would replace an input, or land inside one."""
        for given in self._clashes(path, results):
            raise self._refusal(path, "results", given)

    def _clashes(self, path: Path, root: Path) -> list[str]:
        """Returns the settings whose input is inside `path`, or contains `path` but not `root`."""
        around = [one for one in self.inputs_around(path) if one not in self.inputs_around(root)]
        return self.inputs_within(path) + around

    def _refusal(self, path: Path, setting: str, given: str) -> UserError:
        return UserError(
            f"{path} would be written where your {given} is ({self._paths[given].absolute()}). "
            f"Move your files, or choose another folder: --config {setting}=FOLDER"
        )


def _holds_data(folder: Path) -> bool:
    if not folder.is_dir() or is_marked(folder):
        return False
    source = Source(str(folder), setting="")
    return bool(source.names(PICTURE_SUFFIXES + TABLE_SUFFIXES, warn=False))


def _ancestry(path: Path) -> list[tuple[int, int]]:
    """Returns the device and inode of a path and of each of its parents that exists."""
    resolved = path.resolve()
    return [identity for each in (resolved, *resolved.parents) if (identity := _identity(each))]


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
