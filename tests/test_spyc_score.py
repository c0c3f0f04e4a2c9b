import pandas as pd
import pytest

from hideseek.errors import UserError
from hideseek.search.cast import AGENTS, read_cast
from hideseek.spyc.score import score_answers

ANSWERS = pd.DataFrame(
    [
        ("Renard", "fox", 600, 400, 1024),  # On the edge along both axes.
        ("Renard", "fox", 601, 500, 4096),  # One pixel too far.
        ("Lapin", "rabbit", 500, 500, 4096),  # The wrong name on the right spot.
        ("Castor", "beaver", 500, 500, 4000),
    ],
    columns=["agent", "character", "x", "y", "side"],
    index=["1", "2", "3", "4"],
)
TRUTH = "id,agent,x,y\nt4,beaver,500,500\nt1,fox,500,500\nt2,fox,500,500\nt3,fox,500,500\n"


def scores(tmp_path, answers, truth=TRUTH):
    (tmp_path / "truth.csv").write_text(truth)
    table = score_answers(answers, str(tmp_path / "truth.csv"), read_cast(AGENTS))
    return table.set_index("measure")


def test_the_official_score_and_its_parts(tmp_path):
    table = scores(tmp_path, ANSWERS)
    assert table["value"].to_dict() == {
        "score": 75,
        "names, of 50": 37.5,
        "points, of 50": 37.5,
        "a": 0.75,
        "d": 0.6667,
        "d, 1024 px": 1,
        "d, 4096 px": 0.5,
        "d, beaver": 1,
        "d, fox": 0.5,
    }
    assert table.loc["a", ["low", "high"]].tolist() == [0.3006, 0.9544]
    assert (table["low"] < table["high"]).all()


def test_the_scores_interval_is_the_usual_one_for_many_missions(tmp_path):
    answers = pd.concat([ANSWERS] * 100).set_axis([str(number) for number in range(400)])
    rows = [f"{n},{'beaver' if n % 4 == 3 else 'fox'},500,500\n" for n in range(400)]
    score = scores(tmp_path, answers, "id,agent,x,y\n" + "".join(rows)).loc["score"]
    assert score["high"] - score["low"] == pytest.approx(2 * 1.96 * 25 / 20, rel=0.03)


@pytest.mark.parametrize("header", ["", "Mission,Animal,pos_x,pos_y\n"])
def test_answers_may_have_another_header_or_none(tmp_path, header):
    truth = header + TRUTH.partition("\n")[2]
    assert scores(tmp_path, ANSWERS, truth).equals(scores(tmp_path, ANSWERS))


def test_answers_without_ids_are_refused_as_that(tmp_path):
    with pytest.raises(UserError, match=r"truth\.csv has no column with an id"):
        scores(tmp_path, ANSWERS, "agent,x,y\n" + "fox,500,500\n" * 4)


def test_no_right_name_leaves_d_unknown(tmp_path):
    assert pd.isna(scores(tmp_path, ANSWERS.loc[["3"]]).loc["d", "value"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("t4", "t5", "has no answer for 4"),
        ("beaver", "bever", "agents that are none of.*'bever'"),
        ("beaver", "", "agents that are none of.*''"),
        ("beaver,500", "beaver,#DIV/0!", "column 'x', id 4: '#DIV/0!' is not a number"),
    ],
)
def test_faulty_answers_are_refused(tmp_path, old, new, message):
    with pytest.raises(UserError, match=rf"truth\.csv.*{message}"):
        scores(tmp_path, ANSWERS, TRUTH.replace(old, new))
