"""How the scout did on scenes that it was not taught with."""

import numpy as np
import pandas as pd

from hideseek.datasets.scoring import share
from hideseek.scout.lesson import BY_SCOUT, MISSED, Lesson


def scout_report(lesson: Lesson, characters: list[str]) -> pd.DataFrame:
    """The share of the teachers' animals found: in all, by character and by picture size."""
    trials = lesson.tested
    groups = {"all": trials}
    groups |= {characters[number]: own for number, own in trials.groupby("character")}
    groups |= {f"{side} px": own for side, own in trials.groupby("side")}
    rows = []
    for name, group in groups.items():
        rows.append(share(f"{name}, scout alone", group["outcome"] == BY_SCOUT))
        rows.append(share(f"{name}, with closer looks", group["outcome"] != MISSED))
    return pd.DataFrame(rows)


def verdict(lesson: Lesson) -> str:
    outcomes = lesson.tested["outcome"]
    if not lesson.head:
        reason = "The detector confirmed too few animals to teach a scout with."
    elif not len(outcomes):
        reason = "There are too few scenes to test the scout on."
    else:
        reason = (
            f"Of {len(outcomes)} animals in scenes that it was not taught with, the scout finds "
            f"{np.sum(outcomes == BY_SCOUT)}, and {np.sum(outcomes != MISSED)} with closer looks. "
            f"Not counted: {len(lesson.trials) - len(outcomes)} that seem to be look-alikes."
        )
    trusted, untrusted = "It is trusted.", "So the detector searches every scene."
    return f"{reason} {trusted if lesson.is_trusted else untrusted}"
