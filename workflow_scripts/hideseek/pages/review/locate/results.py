"""Reads back what a run of `locate` searched, and what it found."""

import pandas as pd

from hideseek.locate.index import Index
from hideseek.pages.review.previews import Shown


def searched_pictures(index: Index, every: int) -> list[Shown]:
    return [
        Shown(file=file, digest=str(index["digests"][file]), width=width, height=height)
        for file in index["scenes"][::every]
        for width, height in [index["sizes"][file]]
    ]


def read_sightings(path: str) -> pd.DataFrame:
    """Keeps names such as 007 and NA as they are."""
    return pd.read_csv(path, dtype={"picture": str, "character": str}, keep_default_na=False)
