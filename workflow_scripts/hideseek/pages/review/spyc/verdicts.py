"""Reads the verdicts on Spy-C's answers, and applies their corrections."""

from typing import TypedDict

import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.names import fold, id_keys
from hideseek.pages.review.rows import Row, picture_mark, read_rows
from hideseek.pages.review.spyc.missions import Mission
from hideseek.search.cast import Cast
from hideseek.spyc.index import Index

CORRECTION = ["agent", "x", "y"]
JUDGED = ["judged_agent", "judged_x", "judged_y"]
COLUMNS = ["id", "verdict", *CORRECTION, "sample", *JUDGED, "picture"]
NUMBERS = ["x", "y", "sample", "judged_x", "judged_y"]
VERDICTS = ["right", "wrong", "unsure"]


class Verdicts(TypedDict):
    columns: list[str]  # With any that the user added.
    rows: dict[str, Row]  # By mission key.
    others: list[Row]  # For other pictures, or outside a trial. The page exports them again.


def read_verdicts(path: str, missions: list[Mission], index: Index, cast: Cast) -> Verdicts:
    columns, rows = read_rows(path, COLUMNS, ["id", "verdict"], NUMBERS, ["id", *JUDGED, "picture"])
    for row in rows:
        row |= {column: row[column] and fold(row[column]) for column in ("verdict", "picture")}
    known = index["ids"]
    spellings = id_keys([*known.values(), *(row["id"] or "" for row in rows)])
    keys = dict(zip(spellings[: len(known)], known, strict=True))
    answered = {mission["key"]: mission for mission in missions}
    labels = {character: label for label, character in index["characters"].items()}

    verdicts = Verdicts(columns=columns, rows={}, others=[])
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
    """A verdict lapses when a rerun changes the answer that it judged."""
    answer = [mission["agent"], mission["x"], mission["y"]]
    return row["verdict"] if [row[column] for column in JUDGED] == answer else None


def corrected_answers(missions: list[Mission], verdicts: Verdicts) -> pd.DataFrame:
    """Returns the agent, x and y of each mission, by its key."""
    answers = pd.DataFrame(missions).set_index("key")[CORRECTION]
    for key, row in verdicts["rows"].items():
        for column in CORRECTION:
            if row[column] is not None:
                answers.loc[key, column] = row[column]
    return answers


def summary(missions: list[Mission], verdicts: Verdicts) -> str:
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
    if row["verdict"] not in (None, *VERDICTS):
        raise UserError(f"{place}: '{row['verdict']}' is no verdict. Use {listing(VERDICTS)}.")
    if row["sample"] is not None and row["sample"] < 1:
        raise UserError(f"{place}: sample must be 1 or more. Correct it or leave it empty.")
    if (row["x"] is None) != (row["y"] is None):
        raise UserError(f"{place}: a point needs both x and y. Give both or neither.")
    width, height = mission["width"], mission["height"]
    if row["x"] is not None and not (0 <= row["x"] <= width and 0 <= row["y"] <= height):
        raise UserError(f"{place}: the point is outside the {width}×{height} picture. Correct it.")
