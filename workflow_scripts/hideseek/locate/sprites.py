"""Turning the user's example pictures into proposers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hideseek.errors import UserError
from hideseek.io.digests import digest_bytes
from hideseek.locate.feature_maps import FeatureMaps
from hideseek.locate.templates import TemplateProposer
from hideseek.search.cutouts import cut_figure

MAX_SPRITES = 6  # Of each character. Each costs about half a CPU second a picture.


def figure_in(colours: np.ndarray, alpha: np.ndarray, name: str) -> np.ndarray:
    figure = cut_figure(colours, alpha)
    if figure is None:
        raise UserError(f"The sprite {name} is blank. Replace it, or leave it out.")
    return figure


def template_proposers(
    figures: Mapping[str, Sequence[np.ndarray]], maps: FeatureMaps, cache: Path | None
) -> dict[str, TemplateProposer]:
    """Figures are chosen by content, so that their names and their order change nothing."""
    return {
        name: TemplateProposer(
            maps, sorted(own, key=lambda one: digest_bytes(one.tobytes()))[:MAX_SPRITES], cache
        )
        for name, own in figures.items()
    }
