"""`hideseek check`, on generated data."""

import shutil

import pandas as pd
import pytest
from PIL import Image

from hideseek import cli
from hideseek.generate import creatures, spyc
from running import read_csv

SPYC = ["--config", "spyc_data=data", "spyc_truth=truth.csv"]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    spyc.write_tables(folder, test_rows=4, training_rows=50)
    (folder / "data/images").mkdir(exist_ok=True)
    truth = read_csv(folder / "truth.csv").assign(x="120", y="130")
    truth.to_csv(folder / "truth.csv", index=False)
    for name in truth["id"]:
        Image.new("RGB", (256, 256)).save(folder / f"data/images/{name}.png")
    return folder


@pytest.fixture
def truth(generated, tmp_path, monkeypatch):
    shutil.copytree(generated, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return read_csv("truth.csv")[["id", "agent", "x", "y"]]


@pytest.fixture
def check(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["hideseek", "check", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return call


def changed(table, column, text):
    return table.assign(**{column: table[column].mask(table.index == 1, text)})


FAULTS = {
    "The header is 'id,agent,y,x'": lambda table: table[["id", "agent", "y", "x"]],
    "The header is 'index,id": lambda table: table.reset_index(),
    "No row for 'test_0001'": lambda table: table.drop(index=1),
    "More than one row for 'test_0001'": lambda table: table.iloc[[0, 1, 1, 2, 3]],
    "test set lacks: 'test_0099'": lambda table: changed(table, "id", "test_0099"),
    "Write 'test_0000' for '0'": lambda table: table.assign(id=range(4)),
    "Unknown labels: 'Fox'": lambda table: changed(table, "agent", "Fox"),
    "Empty cells for 'test_0001'": lambda table: changed(table, "agent", ""),
    "no number for 'test_0001'": lambda table: changed(table, "x", "inf"),
    "outside the picture for 'test_0001'": lambda table: changed(table, "y", "257"),
    "outside the picture for 'test_0000', 'test_0001'": lambda table: table.assign(x=-1),
    "no rows": lambda table: table[:0],
}


def marks_of(check, tables):
    """Checks all the tables in one call, and returns their marks in the same order."""
    files = [f"{number}.csv" for number in range(len(tables))]
    for file, table in zip(files, tables, strict=True):
        table.to_csv(file, index=False)
    assert check(*files, "--out", "marks.csv", *SPYC)[0] == 1
    marks = pd.read_csv("marks.csv", index_col="file").loc[files]
    assert set(marks["valid"]) == {"no"}
    return marks


def test_each_fault_is_named(truth, check):
    marks = marks_of(check, [change(truth) for change in FAULTS.values()])
    for message, faults in zip(FAULTS, marks["faults"], strict=True):
        assert message in faults


def test_a_coach_gets_a_ranking_and_no_new_files(truth, check, tmp_path):
    truth[::-1].to_csv("perfect.csv", index=False)
    other = "fox" if truth["agent"][1] != "fox" else "rabbit"
    changed(truth, "agent", other).to_csv("good.csv", index=False)
    truth[1:].to_csv("semicolons.csv", index=False, sep=";")
    shutil.copy("data/images/test_0000.png", "picture.csv")
    before = set(tmp_path.rglob("*"))

    status, output = check("semicolons.csv", "good.csv", "picture.csv", "perfect.csv", *SPYC)

    assert status == 1
    assert [line.split()[:3] for line in output.splitlines()[-4:]] == [
        ["perfect.csv", "yes", "100.0"],
        ["good.csv", "yes", "87.5"],
        ["semicolons.csv", "no", "75.0"],
        ["picture.csv", "no"],
    ]
    assert set(tmp_path.rglob("*")) == before


def test_an_invalid_file_gets_the_marks_of_its_corrected_form(truth, check):
    every_name = pd.concat([truth, *(truth[1:2].assign(agent=one) for one in ("fox", "rabbit"))])
    cases = [
        (truth.reset_index(), [50, 50]),
        (truth[["y", "x", "agent", "id"]], [50, 50]),
        (truth.assign(id=range(4)), [50, 50]),
        (truth.iloc[[0, 1, 1, 2, 3]], [50, 50]),
        (changed(truth, "x", "120,5"), [50, 50]),
        (truth[["id", "agent"]], [50, 0]),
        (changed(truth, "x", "-1"), [50, 37.5]),
        (changed(truth, "agent", "unicorn"), [37.5, 50]),
        (changed(truth, "id", "test_0099"), [37.5, 37.5]),
        (every_name, [37.5, 37.5]),
    ]
    marks = marks_of(check, [table for table, _ in cases])
    assert marks[["names", "points"]].to_numpy().tolist() == [earned for _, earned in cases]


def test_the_marks_replace_no_file_of_the_users_and_hold_no_formula(truth, check, tmp_path):
    truth.to_csv("=1+1.csv", index=False)
    for out in ("=1+1.csv", "data/train.csv"):
        assert check("=1+1.csv", "--out", out, *SPYC)[0] == 2
    (tmp_path / "marks.csv").write_text("last term")
    assert check("=1+1.csv", "--out", "marks.csv", *SPYC)[0] == 0
    assert [kept.read_text() for kept in tmp_path.glob("marks.csv.*")] == ["last term"]
    assert read_csv("marks.csv")["file"].tolist() == ["'=1+1.csv"]


def test_a_truth_without_points_marks_the_names(truth, check):
    truth[["id", "agent"]].to_csv("truth.csv", index=False)
    truth[1:].to_csv("mine.csv", index=False)
    assert "would score 0.75." in check("mine.csv", *SPYC)[1]


def test_without_a_sample_or_a_picture_it_checks_what_it_can(truth, check, tmp_path):
    (tmp_path / "data/sample_submission.csv").unlink()
    (tmp_path / "data/images/test_0001.png").unlink()
    exif = Image.Exif()
    exif[0x0112] = 6  # Upright, it is 900 pixels high.
    Image.new("RGB", (900, 256)).save("data/images/test_0002.png", exif=exif)
    answers = truth.assign(x=[1, 5000, 1, 1], y=[1, 1, 800, 1])
    answers.set_axis(["Id", "Label", "X", "Y"], axis=1).to_csv("a", index=False)
    status, output = check("a", *SPYC[:2])
    assert status == 0
    assert "no picture for 1 of the 4 missions" in output


def test_a_mistake_in_the_command_does_not_blame_the_submission(truth, check):
    assert check("truth.csv")[0] == 2
    status, output = check("truth.csv", "--config", "spyc_dat=data")
    assert status == 2
    assert "Did you mean 'spyc_data'?" in output


def test_creatures_are_told_from_spyc_and_scored(truth, check, tmp_path):
    creatures.write_dataset(tmp_path / "shapes", images=10)
    answers = read_csv("shapes/truth.csv")[["id", "label"]]
    other = next(label for label in answers["label"] if label != answers["label"][1])
    changed(answers, "label", other)[::-1].to_csv("mine.csv", index=False)
    settings = ["creatures_data=shapes/data", "creatures_truth=shapes/truth.csv"]
    status, output = check("mine.csv", *SPYC, *settings)
    assert status == 0
    assert output.splitlines()[3].split()[:2] == ["accuracy", "0.9"]
    answers[2:].to_csv("mine.csv")
    assert "invalid, and would score 0.8." in check("mine.csv", "--config", *settings)[1]
