"""Inferring the layout of data whose names we do not know."""

import shutil

import pandas as pd
import pytest

from hideseek.datasets.form import fill_form
from hideseek.errors import UserError
from hideseek.generate.missions import Geometry, draw_missions
from hideseek.search.cast import AGENTS, read_cast
from hideseek.spyc.index import build_index, recognise_pictures
from hideseek.spyc.missions import ID, LABEL, read_missions
from hideseek.spyc.table.editorial import find_spiral
from running import DEFAULTS

POINTS = [("meeting_x", "meeting_y"), ("radio_x", "radio_y")]
TABLE = draw_missions(64, 0, Geometry())[0][["agent", *POINTS[0], *POINTS[1]]]
TABLE = TABLE.assign(town=["Oslo", "Bern"] * 32)
TRAIN = TABLE[:60].assign(id=range(100, 160))
TEST = TABLE[60:].drop(columns="agent").assign(id=range(15, 19))
SAMPLE = pd.DataFrame({"id": range(15, 19), "agent": "fox", "x": 0, "y": 0})
PLAIN = {"train.csv": TRAIN, "test.csv": TEST}
PICTURES = [f"images/test_{number:04}.png" for number in range(15, 19)]


def lay_out(folder, tables, pictures=()):
    for name in [*tables, *pictures]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(tables[name].to_csv(index=False) if name in tables else "")
    return DEFAULTS | {"spyc_data": str(folder)}


def index_of(given):
    missions = read_missions(given)
    files = missions.layout["files"]
    return build_index(missions.test, missions.train[LABEL], files, read_cast(AGENTS), given)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return read_missions(lay_out(tmp_path_factory.mktemp("plain"), PLAIN))


@pytest.fixture
def recognise(expected):
    cast = read_cast(AGENTS)
    return lambda files, **settings: recognise_pictures(
        files, expected.test, "test.csv", cast, DEFAULTS | settings
    )


@pytest.mark.parametrize(
    "tables",
    [
        {
            "X_train.csv": TRAIN.drop(columns="agent"),
            "y_train.csv": TRAIN[["id", "agent"]][::-1],
            "X_test.csv": TEST,
            "y_test.csv": SAMPLE,
            "exemple_de_soumission.csv": SAMPLE,
        },
        {"a.csv": TEST, "b.csv": TRAIN, "c.csv": SAMPLE},
        {"a.csv": TEST, "b.csv": TRAIN.drop(columns="agent"), "c.csv": TRAIN[["agent"]]},
        {"v1/train/missions.csv": TRAIN, "v1/test/missions.csv": TEST.assign(agent="")},
        {"train.csv": TRAIN[::-1].iloc[:, ::-1].rename(columns=str.upper), "test.csv": TEST},
        {"train.csv": TRAIN.assign(x=range(60), y=range(60)), "test.csv": TEST},
        {name: table.rename(columns={"id": "numéro"}) for name, table in PLAIN.items()},
        {name: table.assign(note=[f"n°{i}" for i in table["id"]]) for name, table in PLAIN.items()},
        PLAIN | {"train.csv": TRAIN.assign(Remarks="checked", seen=["yes"] * 2 + [""] * 58)},
        {name: table.reset_index(names="Unnamed: 0") for name, table in PLAIN.items()},
        {name: table.assign(X=range(1, len(table) + 1)) for name, table in PLAIN.items()},
        PLAIN | {"credits.csv": pd.DataFrame(), "notes.csv": pd.DataFrame({"id": [1], "a": [2]})},
    ],
)
def test_every_layout_gives_the_same_missions(tmp_path, expected, tables):
    missions = read_missions(lay_out(tmp_path / "other", tables))
    assert missions.train[LABEL].tolist() == TRAIN["agent"].tolist()
    assert missions.layout["points"] == POINTS
    assert missions.train["town"].tolist() == ["oslo", "bern"] * 30
    pd.testing.assert_frame_equal(missions.train, expected.train)
    pd.testing.assert_frame_equal(missions.test, expected.test, check_like=True)


SHUFFLED = TRAIN.sample(frac=1, random_state=0)
BY_ROW = SHUFFLED["agent"].reset_index(drop=True)


def with_label_file(folder, train, text):
    given = lay_out(folder, {"train.csv": train.drop(columns="agent"), "test.csv": TEST})
    (folder / "y_train.csv").write_text(text)
    return given


@pytest.mark.parametrize(
    ("train", "text"),
    [
        (SHUFFLED, BY_ROW.to_csv()),
        (SHUFFLED, BY_ROW.to_csv(header=False)),
        (SHUFFLED, BY_ROW.to_csv(header=False, index=False)),
        (SHUFFLED, BY_ROW.set_axis(range(1, 61)).to_csv(index_label="index")),
        (SHUFFLED, SHUFFLED["agent"].to_csv(index_label="Unnamed: 0")),
        (SHUFFLED, TRAIN[["id", "agent"]].rename(columns={"id": "mission"}).to_csv()),
        (SHUFFLED, TRAIN[["id", "agent"]].to_csv(header=False, index=False)),
        (SHUFFLED.reset_index(), TRAIN["agent"][::-1].to_csv()),
        (TRAIN, SHUFFLED["agent"].to_csv()),
    ],
    ids=range(9),
)
def test_a_file_of_labels_is_joined_by_what_its_numbers_mean(tmp_path, train, text):
    missions = read_missions(with_label_file(tmp_path, train, text))
    assert missions.train[LABEL].tolist() == TRAIN["agent"].tolist()


def test_numbers_that_may_be_ids_or_rows_are_refused(tmp_path):
    given = with_label_file(tmp_path, SHUFFLED.assign(id=SHUFFLED.index), BY_ROW.to_csv())
    with pytest.raises(UserError, match=r"y_train\.csv: cannot tell whether"):
        read_missions(given)


def test_missions_without_a_header_are_refused(tmp_path):
    given = lay_out(tmp_path, PLAIN)
    TEST.to_csv(tmp_path / "test.csv", header=False, index=False)
    with pytest.raises(UserError, match=r"test\.csv has no header"):
        read_missions(given)


def test_a_word_among_numbers_names_a_setting_that_helps(tmp_path):
    tables = {"train.csv": TRAIN.assign(floor=TRAIN.index % 3), "test.csv": TEST.assign(floor="up")}
    given = lay_out(tmp_path, tables)
    with pytest.raises(UserError, match="spyc_categorical=floor"):
        read_missions(given)
    missions = read_missions(given | {"spyc_categorical": ["floor"]})
    assert missions.train["floor"].cat.categories.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("text", "header", "first"),
    [
        ("id,agent,x,y\n17,fox,0,0\n15,fox,0,0", "id,agent,x,y", "15,a,1,2"),
        ("x,y,Id,Class,Use\n0,0,t_016.png,?,all", "x,y,Id,Class,Use", "1,2,t_015.png,a,all"),
        ("id,agent,x,y\n1,fox,0,0\n2,fox,0,0", "id,agent,x,y", "15,a,1,2"),
        (SAMPLE[::-1].to_csv(header=False, index=False), "id,agent,x,y", "18,a,1,2"),
        (SAMPLE.to_csv(), "id,agent,x,y", "15,a,1,2"),
    ],
    ids=["short", "own spelling", "made-up ids", "headerless", "row counter"],
)
def test_any_sample_gives_a_row_for_each_mission(tmp_path, text, header, first):
    given = lay_out(tmp_path, PLAIN, PICTURES)
    (tmp_path / "sample.csv").write_text(text)
    answers = pd.DataFrame({"agent": "a", "x": 1, "y": 2}, ["15", "16", "17", "18"])
    lines = fill_form(index_of(given)["form"], answers).to_csv(index=False).splitlines()
    assert (lines[:2], len(lines)) == ([header, first], 5)


def test_the_two_downloaded_zips_in_one_folder(tmp_path):
    given = lay_out(tmp_path / "tables", PLAIN | {"sample.csv": SAMPLE.assign(Remarks="")})
    lay_out(tmp_path / "pictures/wrap", {}, PICTURES)
    for name in ("tables", "pictures"):
        shutil.make_archive(tmp_path / "both" / name, "zip", tmp_path / name)
    pictures = index_of(given | {"spyc_data": tmp_path / "both"})["pictures"]
    assert list(pictures.values()) == [f"pictures.zip/wrap/{file}" for file in PICTURES]

    zipped_again = shutil.make_archive(tmp_path / "both", "zip", tmp_path / "both")
    with pytest.raises(UserError, match=r"both\.zip holds another zip, tables\.zip"):
        index_of(given | {"spyc_data": zipped_again})


@pytest.mark.parametrize(
    ("tables", "key", "value"),
    [
        (PLAIN | {"train_old.csv": TRAIN}, "spyc_train", "train.csv"),
        (PLAIN | {"test (1).csv": TEST}, "spyc_test", "test.csv"),
        (
            PLAIN | {"train.csv": TRAIN.assign(classe=TRAIN["agent"])},
            "spyc_label_column",
            {"spyc_label_column": "agent", "spyc_ignore": ["classe"]},
        ),
        (PLAIN | {"test.csv": TEST.drop(columns="radio_y")}, "spyc_ignore", ["radio_y"]),
        ({n: t.assign(case_id=t["id"] + 7) for n, t in PLAIN.items()}, "spyc_id_column", "ID"),
        (PLAIN | {"sample1.csv": SAMPLE, "sample2.csv": SAMPLE}, "spyc_sample", "sample2.csv"),
        (
            PLAIN | {"sample.csv": SAMPLE.rename(columns={"x": "col", "y": "row"})},
            "spyc_sample_columns",
            ["id", "agent", "col", "row"],
        ),
    ],
)
def test_an_ambiguity_names_the_key_that_settles_it(tmp_path, tables, key, value):
    given = lay_out(tmp_path, tables, PICTURES)
    with pytest.raises(UserError, match=f"--config {key}="):
        index_of(given)
    settled = index_of(given | (value if isinstance(value, dict) else {key: value}))
    assert list(settled["pictures"].values()) == PICTURES


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"train.csv": TRAIN.drop(columns="agent")}, "no labels for train.csv"),
        ({"train.csv": TRAIN.assign(agent=["", *TRAIN["agent"][1:]])}, "no label for.* 100"),
        ({"train.csv": TRAIN.replace("fox", "wolf")}, "labels wolf are none of.*spyc_cast"),
        ({"test.csv": TEST.assign(id=[15, 16, 16, 17])}, "test.csv: an id is used twice: 16"),
        ({"test.csv": TEST.assign(id=[15, 16, 17, "Total"])}, "test.csv ends with 'Total'"),
        ({"test.csv": TEST.assign(id=[1, 2, 3, 4])}, "No picture in"),
        ({"sample_submission.csv": SAMPLE.replace(18, 19)}, "do not list the same ids.*19"),
    ],
)
def test_mistakes_are_named(tmp_path, tables, message):
    with pytest.raises(UserError, match=message):
        index_of(lay_out(tmp_path, PLAIN | tables, PICTURES))


@pytest.mark.parametrize(
    ("others", "file"),
    [
        (["a/b/c/test16.JPG"], "a/b/c/test16.JPG"),
        (["images/16.jpeg", "docs/16.png"], "images/16.jpeg"),
        (["images/Test-16.webp", "sprites/renard/16.png", "Foxes/16.png"], "images/Test-16.webp"),
        (["images/train_0016.png", "logo16.png", "off duty/RatonLaveur16.png"], None),
        (["train/16.png", "sprites/16.png", "docs/16.png"], None),
    ],
)
def test_a_mission_gets_its_own_picture_or_none(recognise, others, file):
    pictures = [name for name in PICTURES if "16" not in name] + others
    assert recognise(pictures).pictures["16"] == file


def test_two_pictures_for_one_mission(recognise):
    files = [*PICTURES, "small/test16.jpg"]
    with pytest.raises(UserError, match=r"images/test_0016\.png, small/test16\.jpg.*spyc_pictures"):
        recognise(files)
    assert list(recognise(files, spyc_pictures="images").pictures.values()) == PICTURES


@pytest.mark.parametrize("name", ["images/train_{}.png", "train/{}.png"])
def test_training_pictures_never_stand_in(recognise, name):
    assert not any(recognise([name.format(n) for n in range(15, 19)]).pictures.values())


def test_the_scenes_to_teach_with_do_not_depend_on_the_table(recognise):
    files = ["images/test_0003.png", *PICTURES]
    assert recognise(files).scenes == files


def test_distinct_amounts_are_not_taken_for_ids(tmp_path):
    tables = {name: t.assign(cost=t["id"] * 977).drop(columns="id") for name, t in PLAIN.items()}
    with pytest.raises(UserError, match="spyc_id_column"):
        read_missions(lay_out(tmp_path, tables))


@pytest.mark.parametrize("cells", [["d.png", "c.png", "b.png", "a.png"], list("dcba")])
def test_a_column_may_name_the_pictures(tmp_path, cells):
    names = ["d.png", "c.png", "b.png", "a.png"]
    given = lay_out(tmp_path, PLAIN | {"test.csv": TEST.assign(file=cells)}, names)
    assert list(index_of(given)["pictures"].values()) == names


def test_the_sample_sets_header_ids_and_order(tmp_path):
    ids = [f"test_{number:04}.png" for number in (18, 15, 17, 16)]
    sample = pd.DataFrame({"Pos Y": 0, "Mission": ids, "Nom": "?", "Pos X": 0})
    given = lay_out(tmp_path, PLAIN | {"soumission.csv": sample}, PICTURES)
    answers = pd.DataFrame({"agent": list("abcd"), "x": [1, 2, 3, 4], "y": [5, 6, 7, 8]})
    filled = fill_form(index_of(given)["form"], answers.set_axis(read_missions(given).test[ID]))
    assert filled.columns.tolist() == sample.columns.tolist()
    assert filled.to_numpy().tolist()[:2] == [[8, ids[0], "d", 4], [5, ids[1], "a", 1]]


def test_the_spiral_is_found_among_columns_without_telling_names(tmp_path):
    table = draw_missions(1000, 1, Geometry(spiral_rate=-0.3))[0].assign(id=range(1000))
    names = {"meeting_x": "u", "meeting_y": "v", "radio_x": "a", "radio_y": "b"}
    table = table.rename(columns=names)
    given = lay_out(tmp_path, {"train.csv": table, "test.csv": table[:9].drop(columns="agent")})
    missions = read_missions(given)
    spiral = find_spiral(missions.train, missions.layout["spirals"])
    assert missions.layout["points"] == [("a", "b"), ("u", "v")]
    assert (spiral.point, spiral.rate) == (("u", "v"), pytest.approx(-0.3, rel=0.03))
