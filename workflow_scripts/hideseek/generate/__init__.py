"""Generates seeded data with answers, for `hideseek generate`, the demo, tests and benchmarks.

`spyc` writes a data set from `missions` (the table) and `scenes` (the pictures, made of `figures`).
`creatures` writes damaged silhouettes. Both draw with the emoji in `art`.
"""

from pathlib import Path


def refuse_occupied(folder: Path) -> None:
    """Raises FileExistsError rather than overwrite files, such as an earlier problem's answers."""
    for path in (folder / name for name in ("data", "truth.csv", "figures.csv", "CREDITS.txt")):
        if path.is_symlink() or path.is_file() or any(one.is_file() for one in path.rglob("*")):
            raise FileExistsError(f"{path} is there already: remove it or choose another folder")
