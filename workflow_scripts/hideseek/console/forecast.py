"""Estimates a search's duration from the timings in docs/results.md."""

from collections.abc import Collection
from typing import NamedTuple

from hideseek.config import Settings


class Cost(NamedTuple):
    """A rule's rough CPU seconds with OWL-ViT and SigLIP."""

    once: float
    per_picture: float
    runs_detector: bool = True


COSTS = {
    "spyc_teach": Cost(180, 0),
    "spyc_scan": Cost(10, 0.6, runs_detector=False),
    "spyc_search": Cost(30, 0.4),
    "spyc_search_again": Cost(10, 0.2),
    "locate_search": Cost(0, 10),  # From 1 for a photograph to 40 for a crowded drawing.
}
EDITORIAL_COSTS = COSTS | {"spyc_search": Cost(0, 15)}
OWLV2_FACTOR = 4  # Projected from random weights, since we have never run the real ones.


def forecast(
    problem: str, rules: Collection[str], pictures: int, settings: Settings, cores: int
) -> str:
    """Returns the forecast for those of the planned `rules` that belong to "spyc" or "locate"."""
    costs = EDITORIAL_COSTS if settings.recipe == "editorial" else COSTS
    is_owlv2 = "owlv2" in settings.model_for("detector", problem).lower()
    seconds = sum(
        (once + pictures * per_picture) * (OWLV2_FACTOR if is_owlv2 and runs_detector else 1)
        for rule, (once, per_picture, runs_detector) in costs.items()
        if rule in rules and rule.startswith(problem)
    )
    return (
        f"Searching {_counted(pictures, 'picture')} takes roughly {_rounded(seconds / cores / 60)} "
        f"on {_counted(cores, 'core')}, less what is cached. Ctrl-C loses no finished work."
        + ("\nFor a faster search, add models=owlvit-siglip to --config." if is_owlv2 else "")
    )


def _rounded(minutes: float) -> str:
    if minutes >= 90:
        return _counted(round(minutes / 60), "hour")
    return _counted(5 * round(minutes / 5) if minutes > 12 else max(1, round(minutes)), "minute")


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
