"""A quick screen picks the few pairs of columns that are worth searching for a shape.

The two coordinates of a spiral, a ring or a frame always depend on each other. Matrix products
measure that for all pairs at once, so the slow search grows only with the number of columns.
"""

import numpy as np
import pandas as pd

WAVES = 10  # Each column's ranks are described by this many cosines.
MIN_PARTNERS = 2
TRIES = 60  # A narrow table can afford more partners for each column.


def likely_pairs(table: pd.DataFrame) -> list[tuple[str, str]]:
    """Pairs each column with those on which it depends most, each pair in the table's order."""
    rows, width = table.shape
    if width < 2:
        return []
    ranks = ((table.rank() - 0.5) / table.count()).to_numpy(np.float32)
    waves = np.cos(np.pi * ranks[..., None] * np.arange(1, WAVES + 1, dtype=np.float32))
    waves = np.nan_to_num(waves - np.nanmean(waves, axis=0))
    waves /= np.linalg.norm(waves, axis=0) + 1e-9
    partners = min(width - 1, max(MIN_PARTNERS, TRIES // width))
    pairs = set()
    for own in range(width):
        correlations = waves[:, own].T @ waves.reshape(rows, -1)
        # Each is 1 on average where the columns are unrelated. The axes are wave, column, wave.
        squares = rows * correlations.reshape(WAVES, width, WAVES) ** 2
        # The even waves depend only on the distance from the middle, which is what rings share.
        for part in (squares, squares[1::2, :, 1::2]):
            dependence = part.sum(axis=(0, 2))
            dependence[own] = -1
            best = np.argsort(-dependence, kind="stable")[:partners]
            pairs |= {(min(own, other), max(own, other)) for other in best}
    return [(table.columns[x], table.columns[y]) for x, y in sorted(pairs)]
