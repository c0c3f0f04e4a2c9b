"""A search with nothing tuned, to compare ours with: the detector's logit plus the classifier's."""

import numpy as np
import pandas as pd

from hideseek.io.pictures import PictureLike
from hideseek.locate.session import Session
from hideseek.search import geometry
from hideseek.search.geometry import BOX

SHORTLIST = 24


def untuned_search(session: Session, picture: PictureLike, texts: list[str]) -> list[pd.DataFrame]:
    """Returns each text's boxes, best first. Tiles are the shorter side, its half and a quarter."""
    models, pixels = session.features.models, picture.pixels
    height, width = pixels.shape[:2]
    sides = [min(width, height) // parts for parts in (1, 2, 4)]
    tiles = np.vstack([geometry.tile_boxes(width, height, side, side // 8) for side in sides])
    crops = [geometry.cut(pixels, tile) for tile in tiles]
    found = models.detector.detect(crops, session.queries.encode(texts))
    boxes = np.vstack([own + np.tile(at[:2], 2) for (own, _), at in zip(found, tiles, strict=True)])
    logits, tables = np.vstack([own for _, own in found]).T, []
    for own, text in zip(logits, session.prompts.encode(texts), strict=True):
        best = geometry.nms(boxes, own, 0.5, SHORTLIST)
        scores = own[best] + session.features.crops.embed(picture, boxes[best]) @ text
        tables.append(pd.DataFrame(boxes[best][np.argsort(-scores)], columns=BOX))
    return tables
