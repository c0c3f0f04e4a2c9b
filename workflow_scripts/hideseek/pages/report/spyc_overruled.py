"""Lists the missions whose picture overruled the table."""

import io
from typing import Any

from PIL import Image

from hideseek.pages.review.previews import CROP_SIDE, Previews
from hideseek.pages.review.spyc.missions import Mission
from hideseek.pages.writing import embedded

PICTURED = 14


def overruled(missions: list[Mission], previews: Previews) -> list[dict[str, Any]]:
    """Returns them with the boldest first, of which some get their chosen crop."""
    changed = [own for own in missions if own["table"][own["agent"]] < max(own["table"].values())]
    changed.sort(key=lambda mission: mission["table"][mission["agent"]])
    return [
        {
            **mission,
            "favourite": max(mission["table"], key=mission["table"].__getitem__),
            "crop": _chosen_crop(mission, previews) if place < PICTURED else None,
        }
        for place, mission in enumerate(changed)
    ]


def _chosen_crop(mission: Mission, previews: Previews) -> str:
    crops = Image.open(io.BytesIO(previews.crops(mission)))
    return embedded(crops.crop((0, 0, CROP_SIDE, CROP_SIDE)), "jpeg")
