"""Stops a generator from writing over files."""

from pathlib import Path

OUTPUTS = ("data", "truth.csv", "figures.csv", "CREDITS.txt")


def refuse_occupied(folder: Path) -> None:
    """Refuses even our own earlier output, which may hold the answers to a problem in use."""
    for path in (folder / name for name in OUTPUTS):
        if path.is_symlink() or path.is_file() or any(one.is_file() for one in path.rglob("*")):
            raise FileExistsError(f"{path} is there already: remove it or choose another folder")
