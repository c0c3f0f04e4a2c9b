"""The head's training examples: windows of features, each with what lies at its middle."""

from typing import NamedTuple

import numpy as np

from hideseek.scout.backbone import STRIDE, WINDOW, cell_centres
from hideseek.scout.scanning import ANIMAL_SIZE
from hideseek.search import geometry

BACKGROUND = -1
CELLS_OF_A_MARK = 2  # Of the four cells around its centre.


class Mark(NamedTuple):
    """Something whose nature is known, in a scaled scene."""

    box: np.ndarray
    character: int  # Or BACKGROUND.
    is_measured: bool  # False where the box is only the scout's own guess.


class Windows(NamedTuple):
    features: np.ndarray
    characters: np.ndarray
    shapes: np.ndarray  # The centre's offset and the size, as `scanning.peaks` reads them, or NaN.


def cut_windows(
    features: np.ndarray, marks: list[Mark], plain_cells: int, random: np.random.Generator
) -> Windows:
    """Windows on each mark, and on random cells away from all characters."""
    grid = np.array(features.shape[1::-1]) - (WINDOW - 1)
    cells, characters, shapes = [], [], []
    for box, character, is_measured in marks:
        centre = geometry.centres(box)
        around = np.floor(centre / STRIDE - 0.5) + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
        for cell in random.permutation(around)[:CELLS_OF_A_MARK].clip(0, grid - 1):
            size = 4 * np.log(geometry.sizes(box).max() / ANIMAL_SIZE)
            cells.append(cell)
            characters.append(character)
            shapes.append(
                [*(centre - cell_centres(cell)) / STRIDE, size] if is_measured else [np.nan] * 3
            )

    animals = np.array([mark.box for mark in marks if mark.character != BACKGROUND]).reshape(-1, 4)
    for cell in random.integers(grid, size=(plain_cells, 2)):
        apart = np.abs(cell_centres(cell) - geometry.centres(animals)).max(axis=1)
        if (apart > 0.4 * geometry.sizes(animals).max(axis=1)).all():
            cells.append(cell)
            characters.append(BACKGROUND)
            shapes.append([np.nan] * 3)

    windows = [features[y : y + WINDOW, x : x + WINDOW] for x, y in np.array(cells, dtype=int)]
    return Windows(
        np.array(windows, np.float16).reshape(-1, WINDOW, WINDOW, features.shape[-1]),
        np.array(characters, dtype=int),
        np.array(shapes, np.float32).reshape(-1, 3),
    )
