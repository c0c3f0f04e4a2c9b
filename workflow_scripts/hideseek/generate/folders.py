"""Decides where a generator may write."""

from pathlib import Path


def refuse_occupied(folder: Path, *names: str) -> None:
    """Files there would be overwritten, or would pass for the new data set's."""
    for path in (folder / name for name in (*names, "truth.csv")):
        if path.is_file() or any(inside.is_file() for inside in path.rglob("*")):
            raise FileExistsError(f"{path} is there already: remove it or choose another folder")
