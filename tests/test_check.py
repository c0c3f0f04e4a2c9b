"""`hideseek check`, on generated data."""

import shutil

import pandas as pd
import pytest
from PIL import Image

from hideseek import cli
from hideseek.generate import command, creatures, spyc
from hideseek.generate.scenes import SceneSettings
from running import read_csv

SPYC = ["--config", "spyc_data=data", "spyc_truth=truth.csv"]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    small = spyc.Settings(scene=SceneSettings(sides={256: 1}))
    spyc.write_dataset(folder, scenes=4, training_rows=50, settings=small)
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


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(truth, check, message):
    FAULTS[message](truth).to_csv("mine.csv", index=False)
    status, output = check("mine.csv", *SPYC)
    assert status == 1
    assert message in output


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


def with_every_name(table):
    return pd.concat([table, table[1:2].assign(agent="fox"), table[1:2].assign(agent="rabbit")])


@pytest.mark.parametrize(
    ("change", "names", "points"),
    [
        (lambda table: table.reset_index(), 50, 50),
        (lambda table: table[["y", "x", "agent", "id"]], 50, 50),
        (lambda table: table.assign(id=range(4)), 50, 50),
        (lambda table: table.iloc[[0, 1, 1, 2, 3]], 50, 50),
        (lambda table: changed(table, "x", f"{int(float(table['x'][1]))},5"), 50, 50),
        (lambda table: table[["id", "agent"]], 50, 0),
        (lambda table: changed(table, "x", "-1"), 50, 37.5),
        (lambda table: changed(table, "agent", "unicorn"), 37.5, 50),
        (lambda table: changed(table, "id", "test_0099"), 37.5, 37.5),
        (with_every_name, 37.5, 37.5),
    ],
)
def test_an_invalid_file_is_marked(truth, check, change, names, points):
    change(truth).to_csv("mine.csv", index=False)
    status, output = check("mine.csv", "--out", "marks.csv", *SPYC)
    assert status == 1
    assert f"invalid, and would score {names + points:g}." in output
    marks = pd.read_csv("marks.csv").iloc[0]
    assert marks[["valid", "names", "points"]].tolist() == ["no", names, points]


def test_the_marks_replace_no_file_of_the_users_and_hold_no_formula(truth, check, tmp_path):
    truth.to_csv("=1+1.csv", index=False)
    for out in ("=1+1.csv", "truth.csv", "data/train.csv", "."):
        assert check("=1+1.csv", "--out", out, *SPYC)[0] == 2
    (tmp_path / "marks.csv").write_text("last term")
    for _ in range(2):
        assert check("=1+1.csv", "--out", "marks.csv", *SPYC)[0] == 0
    assert [kept.read_text() for kept in tmp_path.glob("marks.csv.*")] == ["last term"]
    assert read_csv("marks.csv")["file"].tolist() == ["'=1+1.csv"]


def test_a_table_without_pictures_is_marked_by_its_names(truth, check):
    command.main(["spyc", "table", "--scenes", "0"])
    read_csv("table/truth.csv")[100:].assign(x=0, y=0).to_csv("mine.csv", index=False)
    output = check("mine.csv", "--config", "spyc_data=table/data", "spyc_truth=table/truth.csv")[1]
    assert "would score 0.9." in output


def test_without_a_sample_or_a_picture_it_checks_what_it_can(truth, check, tmp_path):
    (tmp_path / "data/sample_submission.csv").unlink()
    (tmp_path / "data/images/test_0001.png").unlink()
    changed(truth, "x", "5000").set_axis(["Id", "Label", "X", "Y"], axis=1).to_csv("a", index=False)
    status, output = check("a", *SPYC[:2])
    assert status == 0
    assert "no picture for 1 of the 4 missions" in output


def test_a_point_may_lie_in_the_picture_as_its_exif_tag_turns_it(truth, check):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (900, 256)).save("data/images/test_0001.png", exif=exif)
    changed(truth, "y", "800").to_csv("mine.csv", index=False)
    assert check("mine.csv", *SPYC)[0] == 0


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
