"""Reading verdicts back: the corrections, and the estimate of d."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hideseek.errors import UserError
from hideseek.pages.review.spyc import corrected_answers, describe, estimate_d
from reviewing import SPYC_COLUMNS, make_missions, read, row, write_rows

MISSIONS = make_missions(20)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "verdicts.csv"


def estimate(file, rows, missions=MISSIONS):
    return estimate_d(missions, read(write_rows(file, rows), missions)).iloc[0]


def test_only_the_sample_feeds_the_estimate(file):
    sample = [row(own, "right", 4) for own in MISSIONS[0:12:4]] + [row(MISSIONS[12], "wrong", 4)]
    by_doubt = [row(own, "wrong") for own in MISSIONS[15:]]
    off_the_step = [row(MISSIONS[1], "wrong", 4)]
    d = estimate(file, sample + by_doubt + off_the_step)
    assert d.tolist() == ["d, by eye", 0.75, 0.3006, 0.9544, 4, 0]

    verdicts = read(write_rows(file, by_doubt), MISSIONS)
    assert describe(estimate_d(MISSIONS, verdicts)).startswith("No estimate")


def test_unsure_and_skipped_missions_widen_the_interval(file):
    right = [row(own, "right", 4) for own in MISSIONS[8::4]]
    d = estimate(file, [row(MISSIONS[0], "unsure", 4), *right])
    assert (d["value"], d["count"], d["unsettled"]) == (1, 3, 2)
    assert (d["low"], d["high"]) == (0.2307, 1)  # Those of 3 in 5, and of 5 in 5.


@pytest.mark.parametrize("change", [{"x": 301}, {"y": 0}, {"agent": "Castor"}])
def test_a_verdict_lapses_with_its_answer_and_its_correction_stays(file, change):
    rows = [row(MISSIONS[0], "wrong", 1, ("Raton laveur", 5, 6)), row(MISSIONS[1], "right", 1)]
    rerun = [MISSIONS[0] | change, *MISSIONS[1:]]
    assert estimate(file, rows)["count"] == 2
    assert estimate(file, rows, rerun)[["count", "unsettled"]].tolist() == [1, 1]
    assert corrected_answers(rerun, read(file, rerun)).loc["0"].tolist() == ["Raton laveur", 5, 6]


def test_rows_for_other_pictures_or_outside_a_trial_are_left_aside(file):
    other_data = make_missions(30, data="b")
    judged = [other_data[0], other_data[25], MISSIONS[3], MISSIONS[16]]
    write_rows(file, [row(own, "wrong", 1, ("Castor", 5, 6)) for own in judged])
    trial = MISSIONS[::16]
    verdicts = read(file, trial, MISSIONS)
    assert [other["id"] for other in verdicts["others"]] == ["0000", "0025", "0003"]
    assert corrected_answers(trial, verdicts)["x"].to_dict() == {"0": 300, "16": 5}


@settings(max_examples=10)
@given(
    separator=st.sampled_from(";\t"),
    encoding=st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
    decimals=st.sampled_from(["", ".0", ",00"]),
    order=st.permutations(range(len(SPYC_COLUMNS) + 1)),
)
def test_a_spreadsheet_changes_nothing(tmp_path_factory, separator, encoding, decimals, order):
    file = tmp_path_factory.mktemp("spreadsheet") / "verdicts.csv"
    header = [*SPYC_COLUMNS, "Note"]
    rows = [
        [*row(MISSIONS[16], "wrong", 16, ("Raton laveur", 1500, 7)), "caché derrière"],
        [*row(MISSIONS[0], "right", 16), ""],
        [*row(MISSIONS[1]), ""],
    ]
    expected = read(write_rows(file, rows, header), MISSIONS)
    assert expected["rows"].keys() == {"0", "16"}
    assert expected["rows"]["16"]["Note"] == "caché derrière"

    def saved(cell):
        return f"{int(cell)}{decimals}" if str(cell).isdigit() else cell

    rows = [[saved(cell) for cell in (own[0], own[1].title(), *own[2:])] for own in rows[::-1]]
    header, *rows = ([cells[place] for place in order] for cells in [header, *rows])
    assert read(write_rows(file, rows, header, separator, encoding), MISSIONS) == expected


def test_a_note_that_looks_like_a_formula_is_kept_as_text(file):
    file.write_text("id,verdict,note\n2,right,- hat (maybe)\n3,right,'=1+1\n")
    notes = [one["note"] for one in read(file, MISSIONS)["rows"].values()]
    assert notes == ["'- hat (maybe)", "'=1+1"]


def test_typed_corrections_need_only_what_they_change(file):
    file.write_text("id,verdict,agent,x,y\n2,,beaver,,\n3,right,,10,20\n")
    answers = corrected_answers(MISSIONS, read(file, MISSIONS))
    assert answers.loc[["1", "2", "3"]].to_numpy().tolist() == [
        ["Renard", 300, 400],
        ["Castor", 300, 400],
        ["Renard", 10, 20],
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("2,fine,,,", "'fine' is no verdict"),
        ("2,,Loup,,", "'Loup' is not an agent"),
        ("2,,,5,", "both x and y"),
        ("2,,,5,1001", "outside the 2000×1000 picture"),
        ("2,,,5,1e30", "too large"),
        ("2,,,5,five", "'five' is not a number"),
        ("99,right,,,", "no test mission"),
        ("2,right,,,\n0002,wrong,,,", "two rows"),
        ("2,=1+1,,,", "formula"),
    ],
)
def test_a_bad_row_is_named(file, lines, message):
    file.write_text(f"id,verdict,agent,x,y\n{lines}\n")
    with pytest.raises(UserError, match=rf"verdicts\.csv.*{message}"):
        read(file, MISSIONS)
