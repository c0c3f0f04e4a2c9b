"""A search's time is foretold from that of our own runs, which docs/results.md describes."""

from collections.abc import Collection

from hideseek.config import Settings

# Rough CPU seconds for each rule: once, and for each picture.
SLOW_RULES = {
    "spyc_precision": (15, 0),
    "spyc_teach": (210, 0),
    "spyc_scan": (10, 0.7),
    "spyc_search": (60, 0.15),
    "locate_precision": (15, 0),
    "locate_teach": (180, 0),
    "locate_search": (0, 40),
}
EDITORIAL_SEARCH = (0, 15)
OWLV2_FACTOR = 4  # Projected from random weights, since we have never run the real ones.


def forecast(rules: Collection[str], pictures: int, settings: Settings, cores: int) -> str:
    costs = SLOW_RULES | (
        {"spyc_search": EDITORIAL_SEARCH} if settings.recipe == "editorial" else {}
    )
    seconds = sum(once + pictures * each for rule, (once, each) in costs.items() if rule in rules)
    is_slow_pair = "owlv2" in settings.model_for("detector").lower()
    minutes = seconds * (OWLV2_FACTOR if is_slow_pair else 1) / cores / 60
    return (
        f"Searching {_counted(pictures, 'picture')} takes roughly {_rounded(minutes)} on "
        f"{_counted(cores, 'core')}, less what is cached. Ctrl-C loses no finished work."
        + ("\nFor a faster search, add models=owlvit-siglip to --config." if is_slow_pair else "")
    )


def _rounded(minutes: float) -> str:
    if minutes >= 90:
        return _counted(round(minutes / 60), "hour")
    return _counted(5 * round(minutes / 5) if minutes > 12 else max(1, round(minutes)), "minute")


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
