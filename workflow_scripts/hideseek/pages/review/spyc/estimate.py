"""Estimates d, the chance of finding the agent, by eye, as verdicts.js does on the page."""

from collections import Counter

import pandas as pd

from hideseek.datasets.scoring import share
from hideseek.pages.review.spyc.missions import Mission
from hideseek.pages.review.spyc.verdicts import Verdicts, current_verdict

CAVEAT = "The eye cannot see a wrong name: a dressed decoy looks just like the agent."


def estimate_d(missions: list[Mission], verdicts: Verdicts) -> pd.DataFrame:
    """Missions are not left unsettled at random, so the interval allows for either outcome."""
    counts = _sample_counts(missions, verdicts)
    right, wrong = counts["right"], counts["wrong"]
    unsettled = counts.total() - right - wrong
    estimate = _share(right, wrong)
    if right + wrong:
        estimate["low"] = _share(right, wrong + unsettled)["low"]
        estimate["high"] = _share(right + unsettled, wrong)["high"]
    columns = ["measure", "value", "low", "high", "count", "unsettled"]
    return pd.DataFrame([estimate | {"unsettled": unsettled}], columns=columns)


def describe(estimate: pd.DataFrame) -> str:
    d = estimate.iloc[0]
    if not d["count"]:
        return "No estimate by eye: no answer of the unbiased sample is marked right or wrong."
    widened = f" Missions that are still open, and widen the interval: {d['unsettled']}."
    return (
        f"By eye, the agent is found in {d['value']:.0%} of missions (95% interval "
        f"{d['low']:.0%} to {d['high']:.0%}), going by {d['count']} of the unbiased sample. "
        f"{CAVEAT}{widened if d['unsettled'] else ''}"
    )


def _sample_counts(missions: list[Mission], verdicts: Verdicts) -> Counter[str | None]:
    """Counts the sample's verdicts as far as the user went, with None for skipped or lapsed."""
    reached, given = {}, {}
    for mission in missions:
        row = verdicts["rows"].get(mission["key"])
        if row and row["sample"] and mission["position"] % row["sample"] == 0:
            reached[row["sample"]] = mission["position"]
            given[mission["key"]] = current_verdict(row, mission)
    return Counter(
        given.get(mission["key"])
        for mission in missions
        if any(mission["position"] in range(0, last + 1, step) for step, last in reached.items())
    )


def _share(right: int, wrong: int) -> dict[str, object]:
    return share("d, by eye", pd.Series([True] * right + [False] * wrong))
