"""A prior on a shape's position and size, which guides the search in occluded images."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import SIDE, Evidence

# A place is a shape's x, y and the logarithm of its spread.
MIN_DEVIATION = np.array([1.0, 1.0, 0.07])
TAIL = 6.0  # Student's degrees of freedom: an unusual place is costly, and never ruled out.
MIN_PLACES = 20


class Placement(NamedTuple):
    usual: np.ndarray
    deviation: np.ndarray

    @classmethod
    def learn(cls, places: np.ndarray) -> Self:
        if len(places) < MIN_PLACES:
            return cls(*ANYWHERE)
        low, usual, high = np.percentile(places, [5, 50, 95], axis=0)
        return cls(usual, np.maximum((high - low) / 3.3, MIN_DEVIATION))

    def cost(self, places: np.ndarray) -> np.ndarray:
        squares = ((places - self.usual) / self.deviation) ** 2
        return (TAIL + 1) / 2 * np.log1p(squares / TAIL).sum(axis=1)

    def given(self, evidence: Evidence) -> "Placement":
        """Returns the posterior: this prior, combined with the image's own estimate by variance."""
        seen = locate(evidence)
        gain = self.deviation**2 / (self.deviation**2 + seen.deviation**2)
        return Placement(self.usual + gain * (seen.usual - self.usual), seen.deviation * gain**0.5)


ANYWHERE = Placement(np.array([SIDE / 2, SIDE / 2, np.log(SIDE / 5)]), np.array([8, 8, 0.7]))


def locate(evidence: Evidence) -> Placement:
    """Estimates the shape's place from the image alone, guessing covered parts from nearby."""
    log_odds = evidence.log_odds
    near, far = cv2.GaussianBlur(log_odds, (5, 5), 0.8), cv2.blur(log_odds, (7, 7))
    shape = (near + 0.15 * far > 0).astype(np.uint8)
    moments = cv2.moments(shape)
    area = moments["m00"]
    if area < 4:
        return ANYWHERE
    spread = max(2.0, np.sqrt((moments["mu20"] + moments["mu02"]) / area))
    around = cv2.dilate(shape, np.ones((5, 5), np.uint8))
    hidden = 1 - cv2.mean(evidence.visible, around)[0]
    return Placement(
        np.array([moments["m10"] / area, moments["m01"] / area, np.log(spread)]),
        np.array([SIDE / 5, SIDE / 5, 0.6]) * (0.08 + 0.8 * hidden**1.5),
    )
