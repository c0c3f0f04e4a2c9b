"""What `find` takes and gives, in Python and in a shell. The models are tiny and random."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

import hideseek
from hideseek.errors import UserError
from hideseek.locate import command
from hideseek.locate.inputs import list_pictures
from hideseek.search.cast import AGENTS, cast_from_setting, read_cast
from hideseek.search.geometry import BOX

COLUMNS = ["picture", "character", "x", "y", *BOX, "confidence", "rank", "seems_absent"]
FILES = ["pics/9.png", "pics/10.png"]
BLANK = np.zeros((9, 9, 3), np.uint8)


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pics").mkdir()
    for seed, file in enumerate(FILES):
        blocks = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
        Image.fromarray(blocks).resize((120, 90), Image.Resampling.NEAREST).save(file)


@pytest.fixture
def shell(models, capsys):
    def find(*arguments):
        command.main([*arguments, "--config", *(f"{key}={one}" for key, one in models.items())])
        return capsys.readouterr().out

    return find


def test_folders_zips_and_lists_name_each_picture_once():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write(FILES[0], "deep/a.png")
    given = ["pics/", Path(FILES[0]), "all.zip", BLANK, io.BytesIO()]
    assert list(list_pictures(given)) == [*FILES, "all.zip/deep/a.png", "picture 3", "picture 4"]
    assert set(list_pictures(Path("pics").glob("*"))) == set(FILES)
    assert list(list_pictures(BLANK)) == list(list_pictures(b"bytes")) == ["picture"]
    assert list_pictures(np.array(FILES))[FILES[0]]()[0].shape == (90, 120, 3)


def test_zipped_pictures_that_pass_for_copies_are_named(caplog):
    for name, member in (("other camera", "DCIM/9.png"), ("more", "11.png")):
        with zipfile.ZipFile(f"pics/{name}.zip", "w") as archive:
            archive.write(FILES[1], member)
    assert set(list_pictures("pics")) == {*FILES, "pics/more.zip/11.png"}
    [message] = caplog.messages
    assert "other camera.zip" in message
    assert "DCIM/9.png" in message


def test_each_picture_and_sentence_gets_the_answer_that_it_gets_alone(models):
    together = hideseek.find("pics", ["characters", "a mug"], **models)
    alone = [hideseek.find(f, what, **models) for f in FILES for what in ("characters", "a mug")]
    assert together.columns.tolist() == COLUMNS
    assert_frame_equal(together, pd.concat(alone, ignore_index=True), rtol=1e-3)
    together["confidence"] = 0.9  # The least likely boxes are not drawn.
    own = together[together["picture"] == FILES[1]]
    assert hideseek.draw(FILES[1], own) != hideseek.draw(FILES[1], own[:0])
    assert hideseek.draw(FILES[1], together) == hideseek.draw(Image.open(FILES[1]), own)
    assert hideseek.draw(FILES[0], own) == hideseek.draw(FILES[0], own[:0])


def test_the_threshold_decides_what_counts(models):
    best = hideseek.find(FILES[0], "a mug", all=True, threshold=0, **models)["confidence"].max()
    low, high = (
        hideseek.find(FILES[0], "a mug", all=True, threshold=threshold, **models)
        for threshold in (best * 0.999, min(1, best * 1.001))
    )
    assert len(low) > 0
    assert not low["seems_absent"].any()
    assert high.empty
    assert high.dtypes.equals(low.dtypes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pictures": [*FILES, "pics/11.png"]}, "Cannot read pics/11.png"),
        ({"pictures": None}, "of type NoneType"),
        ({"pictures": np.zeros((3, 9, 9))}, "Give uint8"),
        ({"pictures": []}, "list of pictures is empty"),
        ({"what": None}, "Say what to find"),
        ({"what": " "}, "Say what to find"),
        ({"what": []}, "Say what to find"),
        ({"what": "nowhere.yaml"}, "nowhere.yaml is not a file"),
        ({"like": (50, 10, 20, 40)}, "not a box in a picture of 120 x 90"),
        ({"like": [(0.1, 0.1, 0.9, 0.9)]}, "in pixels"),
        ({"like": (0, 0, 20, 20), "pictures": "pics"}, "in one picture"),
        ({"what": ["a", "b"], "like": BLANK}, "Say whom each example shows"),
        ({"like": BLANK}, "Nothing is to be seen in an example of a fox"),
        ({"threshold": 50}, "threshold: "),
        ({"sightings": 0}, "from 1 up, or all"),
        ({"shards": 2}, "no setting shards"),
    ],
)
def test_a_mistake_is_explained_before_a_model_is_loaded(arguments, message):
    with pytest.raises(UserError, match=message):
        hideseek.find(**{"pictures": FILES[0], "what": "a fox", "detector": "none"} | arguments)


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        ([*FILES, "a bus"], 2),
        (["pics/", "a bus", "mug", "a black/white cat", "Mr. Bean", "a .22 rifle"], 1),
        (["pics", "dog", "pic"], 1),
        (["pics", "other photo.JPG", "a bus"], 2),
        (["pics", "holiday", "a holiday"], 2),
        (["pics", "a holiday", "a bus"], 1),
    ],
)
def test_paths_come_first_and_each_sentence_is_a_question(typed, paths):
    Path("holiday").mkdir()
    assert command.split_arguments(typed, False) == (typed[:paths], typed[paths:])


@pytest.mark.parametrize(
    "typed",
    [
        *("pics/11.png", "pics/9.pgn", "pics/9", "pcis/", "*.jpg", "more.zip", "pics/my dog"),
        *("holidya", "day2", "new_pictures", "../other pictures", "a"),
    ],
)
def test_a_mistyped_path_is_never_a_question(typed):
    Path("holiday").mkdir()
    with pytest.raises(SystemExit, match="Error: ") as error:
        command.main([FILES[0], typed, "a bus", "--config", "detector=none"])
    assert ("in quotes" if typed == "a" else typed) in str(error.value)


def test_the_setting_cast_is_a_file_or_a_noun():
    Path("heroes.yaml").write_bytes(AGENTS.read_bytes())
    assert cast_from_setting("heroes.yaml") == cast_from_setting(None) == read_cast(AGENTS)
    for noun in ("a person", "pic", "a hero, masked", f"a {'very ' * 60}tall person"):
        assert cast_from_setting(noun).characters[noun].kind == noun
    for typed in ("heros.yaml", "heroes.yaml.txt", "heroes", "casts/mine", "pics"):
        with pytest.raises(UserError, match=f"{typed}'? is not a file"):
            cast_from_setting(typed)


def test_json_is_the_table_and_nothing_else(shell, models):
    printed = json.loads(shell("pics", "a bus", "--json", "a mug"))
    assert printed == hideseek.find("pics", ["a bus", "a mug"], **models).to_dict("records")
    assert json.loads(shell(FILES[0], "a bus", "--json", "--all", "--threshold", "1")) == []
    assert list(Path().iterdir()) == [Path("pics")]


def test_a_box_alone_is_a_question_and_no_drawing_is_replaced(shell, models):
    Path("9_found.jpg").write_text("mine")
    lines = shell(FILES[0], "--box", "20,15,60,45").splitlines()
    found = hideseek.find(FILES[0], like=(20, 15, 60, 45), **models)
    assert set(found["character"]) == {"example"}
    assert lines[1].split()[:6] == [str(value) for value in found.iloc[0][["x", "y", *BOX]]]
    assert lines[-1] == "Drawn in 9_found_2.jpg"
    assert Path("9_found.jpg").read_text() == "mine"


def test_out_has_the_tables_and_a_crop_of_each_sighting_and_keeps_the_users_files(shell):
    shell("pics", "a bus", "--out", "pics/out")
    Path("pics/out/crops/note.txt").write_text("mine")
    Path("pics/broken.png").write_text("not a picture")
    with pytest.raises(SystemExit, match=r"not searched.\n  pics/broken.png"):
        shell("pics", "a mug", "--out", "pics/out", "--threshold", "0")

    out = Path("pics/out")
    table = pd.read_csv(out / "sightings.csv")
    assert table["picture"].unique().tolist() == FILES
    assert pd.read_csv(out / "counts.csv")["count"].sum() == len(table)
    assert len(json.loads((out / "coco.json").read_bytes())["annotations"]) == len(table)
    assert {file.name for file in out.glob("pictures/*")} == {"10.png.jpg", "9.png.jpg"}
    assert len(list(out.glob("crops/*/*"))) == len(table)
    for row in table.itertuples():
        crop = Image.open(out / f"crops/a_mug/{Path(row.picture).name}.jpg_{row.rank}.png")
        box = row.left, row.top, row.right, row.bottom
        assert np.array_equal(crop, Image.open(row.picture).crop(box))
    assert [file.read_text() for file in out.rglob("note.txt")] == ["mine"]
    with pytest.raises(SystemExit, match="would replace pics/out/crops/"):
        shell("pics/out/crops", "a mug", "--out", "pics/out")


def test_odd_names_are_text(shell):
    for name in (b"caf\xe9.png", b"a" * 250 + b".png", b"two\nlines {x}.png"):
        Path("pics", os.fsdecode(name)).write_bytes(Path(FILES[0]).read_bytes())
    printed = shell("pics", "a mug", "--out", "out")
    assert "pics/two\\nlines {x}.png" in printed
    assert "pics/caf\\xe9.png" in set(pd.read_csv("out/sightings.csv")["picture"])
    assert len(list(Path("out/pictures").iterdir())) == 5
    assert "Drawn in aaa" in shell(f"pics/{'a' * 250}.png", "a mug")
