"""Spy-C's review: reads the verdicts, applies their corrections, and writes the page."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

import pandas as pd

from hideseek.datasets.scoring import share
from hideseek.errors import UserError, listing
from hideseek.io.names import fold, id_keys
from hideseek.pages.review.missions import Mission
from hideseek.pages.review.shared import Row, picture_mark, read_verdict_rows, write_review_page
from hideseek.search.cast import Cast
from hideseek.spyc.index import MissionIndex
from hideseek.spyc.scenes import TOLERANCE

CORRECTION = ["agent", "x", "y"]
JUDGED = ["judged_agent", "judged_x", "judged_y"]
COLUMNS = ["id", "verdict", *CORRECTION, "sample", *JUDGED, "picture", "corrected_verdict"]
NUMBERS = ["x", "y", "sample", "judged_x", "judged_y"]
VERDICTS = ["right", "wrong", "unsure"]
SAMPLE_SIZE = 60  # About this many, until the user chooses another N.
CAVEAT = "The eye cannot see a wrong name: a dressed decoy looks just like the agent."


# --- Verdicts and corrections ---


class MissionVerdicts(TypedDict):
    columns: list[str]  # With any that the user added.
    rows: dict[str, Row]  # By mission key.
    others: list[Row]  # For other pictures, or outside a trial. The page exports them again.


def read_verdicts(
    path: str, missions: list[Mission], index: MissionIndex, cast: Cast
) -> MissionVerdicts:
    """Reads and validates a verdicts file, and matches its rows with the missions."""
    prefilled = ["id", *JUDGED, "picture"]
    columns, rows = read_verdict_rows(path, COLUMNS, ["id", "verdict"], NUMBERS, prefilled)
    for row in rows:
        for column in ("verdict", "corrected_verdict", "picture"):
            row[column] = row[column] and fold(row[column])
    known = index["ids"]
    spellings = id_keys([*known.values(), *(row["id"] or "" for row in rows)])
    keys = dict(zip(spellings[: len(known)], known, strict=True))
    answered = {mission["key"]: mission for mission in missions}
    labels = {character: label for label, character in index["characters"].items()}

    verdicts = MissionVerdicts(columns=columns, rows={}, others=[])
    for spelling, row in zip(spellings[len(known) :], rows, strict=True):
        place = f"{path}, the row for '{row['id'] or ''}'"
        if spelling not in keys and not row["picture"]:
            raise UserError(f"{place}: no test mission has this id. Correct or remove the row.")
        mission = answered.get(keys.get(spelling, ""))
        if mission is None or row["picture"] not in (None, picture_mark(mission["digest"])):
            verdicts["others"].append(row)
            continue
        if mission["key"] in verdicts["rows"]:
            raise UserError(f"{place}: the mission has two rows. Keep one.")
        agent, judged = (
            labels.get(cast.character_called(row[column] or "") or "")
            for column in ("agent", "judged_agent")
        )
        if row["agent"] and not agent:
            choices = listing(labels.values())
            raise UserError(f"{place}: '{row['agent']}' is not an agent. Use one of {choices}.")
        _check_cells(row, mission, place)
        spelled = {"id": mission["id"], "agent": agent, "judged_agent": judged}
        mark = picture_mark(mission["digest"])
        verdicts["rows"][mission["key"]] = row | spelled | {"picture": mark}
    return verdicts


def current_verdict(row: Row, mission: Mission) -> str | None:
    """Returns the row's verdict, or None if a rerun has changed the answer that was judged."""
    answer = [mission["agent"], mission["x"], mission["y"]]
    return row["verdict"] if [row[column] for column in JUDGED] == answer else None


def corrected_answers(missions: list[Mission], verdicts: MissionVerdicts) -> pd.DataFrame:
    """Returns the agent, x and y of each mission, by its key."""
    answers = pd.DataFrame(missions).set_index("key")[CORRECTION]
    for key, row in verdicts["rows"].items():
        for column in CORRECTION:
            if row[column] is not None:
                answers.loc[key, column] = row[column]
    return answers


def summary(missions: list[Mission], verdicts: MissionVerdicts) -> str:
    rows = [(row, own) for own in missions if (row := verdicts["rows"].get(own["key"]))]
    corrected = sum(any(row[column] is not None for column in CORRECTION) for row, _ in rows)
    lapsed = sum(
        row["verdict"] != current_verdict(row, mission)
        for row, mission in rows
        if row["judged_agent"]
    )
    return (
        f"Corrections: {corrected}. Verdicts on answers that have changed since: {lapsed}. "
        f"Rows left aside, for pictures that are not in this run: {len(verdicts['others'])}."
    )


def _check_cells(row: Row, mission: Mission, place: str) -> None:
    for word in (row["verdict"], row["corrected_verdict"]):
        if word not in (None, *VERDICTS):
            raise UserError(f"{place}: '{word}' is no verdict. Use {listing(VERDICTS)}.")
    if row["sample"] is not None and row["sample"] < 1:
        raise UserError(f"{place}: sample must be 1 or more. Correct it or leave it empty.")
    if (row["x"] is None) != (row["y"] is None):
        raise UserError(f"{place}: a point needs both x and y. Give both or neither.")
    width, height = mission["width"], mission["height"]
    if row["x"] is not None and not (0 <= row["x"] <= width and 0 <= row["y"] <= height):
        raise UserError(f"{place}: the point is outside the {width}×{height} picture. Correct it.")


# --- The estimate by eye ---


def estimate_d(missions: list[Mission], verdicts: MissionVerdicts) -> pd.DataFrame:
    """Estimates d, the chance of finding a named agent, from the sample's verdicts.

    Skipped, unsure and outdated missions are not missing at random. So the interval's low end
    counts them as wrong, and its high end as right. `estimateByEye` in spyc.js does the same on the
    page.
    """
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


def _sample_counts(missions: list[Mission], verdicts: MissionVerdicts) -> Counter[str | None]:
    """Counts the sample's verdicts up to the last judged mission.

    Skipped missions and outdated verdicts are counted under None.
    """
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


# --- The page ---


def write_review(
    path: Path,
    missions: list[Mission],
    previews: Path,
    characters: Mapping[str, str],
    cast: Cast,
    every: int,
    verdicts: MissionVerdicts | None,
    verdicts_file: str,
) -> None:
    """Writes the page to `path`. The folder `previews` must lie beside it."""
    run = {
        "agents": [
            {"label": label, "looks": cast.characters[character].dressed}
            for label, character in characters.items()
        ],
        "tolerance": TOLERANCE,
        "every": every,
        "step": every * max(1, len(missions) // SAMPLE_SIZE),
        "columns": verdicts["columns"] if verdicts else COLUMNS,
        "saved": verdicts,
        "caveat": CAVEAT,
    }
    write_review_page("review/spyc.html", path, missions, previews, run, verdicts_file)
