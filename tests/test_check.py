"""`hideseek check`, on generated data."""

import shutil

import pytest
from PIL import Image

from hideseek import cli
from hideseek.generate import creatures, spyc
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
    truth.to_csv("semicolons.csv", index=False, sep=";")
    shutil.copy("data/images/test_0000.png", "picture.csv")
    before = set(tmp_path.rglob("*"))

    status, output = check("semicolons.csv", "good.csv", "picture.csv", "perfect.csv", *SPYC)

    assert status == 1
    assert [line.split()[:3] for line in output.splitlines()[-4:]] == [
        ["perfect.csv", "yes", "100.0"],
        ["good.csv", "yes", "87.5"],
        ["semicolons.csv", "no"],
        ["picture.csv", "no"],
    ]
    assert set(tmp_path.rglob("*")) == before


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
