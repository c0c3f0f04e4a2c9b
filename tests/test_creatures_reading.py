"""Data sets as people lay them out and save them."""

import shutil
from dataclasses import replace

import pytest
from PIL import Image

from hideseek.creatures.index import build_index
from hideseek.creatures.score import true_classes
from hideseek.errors import UserError
from hideseek.generate.creatures import USUAL, write_dataset
from running import DEFAULTS, read_csv


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("creatures")
    write_dataset(folder, images=12, settings=replace(USUAL, examples=2))
    return folder


@pytest.fixture(scope="module")
def plain(generated):
    return index_of(generated / "data")


@pytest.fixture
def data(generated, tmp_path):
    shutil.copytree(generated, tmp_path, dirs_exist_ok=True)
    return tmp_path / "data"


def index_of(data, **settings):
    return build_index(DEFAULTS | {"creatures_data": data} | settings, data.parent / "cache")


def content(index):
    return index["classes"], index["labels"], index["train"]["digests"], index["test"]["digests"]


def edit(file, change, **options):
    change(read_csv(file)).to_csv(file, **{"index": False} | options)


def without_endings(data):
    for name in ("train.csv", "test.csv"):
        edit(data / name, lambda table: table.assign(id=table["id"].str.removesuffix(".png")))


def files_without_endings(data):
    without_endings(data)
    for file in [*data.glob("*/*.png")]:
        file.rename(file.with_suffix(""))
    Image.new("L", (9, 9)).save(data / "preview.png")


def numbers_alone(data):
    for file in data.glob("*/*.png"):
        file.rename(file.with_name(f"{int(file.stem[-5:])}.PNG"))
    for file in data.glob("*.csv"):
        edit(file, lambda table: table.assign(id=table["id"].str[-9:-4].astype(float)))


def same_names_and_another_training_folder(data):
    numbers_alone(data)
    (data / "train").rename(data / "clean")


def a_folder_for_each_class(data):
    table = read_csv(data / "train.csv")
    ids = table["label"] + "/" + table.groupby("label").cumcount().astype(str)
    for old, new in zip(table["id"], ids, strict=True):
        (data / "train" / new).parent.mkdir(exist_ok=True)
        (data / "train" / old).rename(data / "train" / f"{new}.png")
    table.assign(id=ids).to_csv(data / "train.csv", index=False)


def a_bare_list_of_ids(data):
    (data / "sample_submission.csv").unlink()
    (data / "test.csv").rename(data / "test/ids.csv")


def from_a_spreadsheet(data):
    edit(
        data / "train.csv",
        lambda table: table[::-1].set_axis(["File Name", "Class"], axis="columns"),
        sep=";",
        encoding="utf-16",
        index=True,
    )


def zipped_images(data):
    for split in ("train", "test"):
        shutil.make_archive(data / split, "zip", data / split)
        shutil.rmtree(data / split)


def one_folder(data):
    (data / "images").mkdir()
    for file in [*data.glob("t*/*.png")]:
        file.rename(data / "images" / file.name)


def no_test_tables(data):
    (data / "test.csv").unlink()
    (data / "sample_submission.csv").unlink()


def without_headers(data):
    without_endings(data)
    for file in data.glob("*.csv"):
        edit(file, lambda table: table, header=False)


def with_row_counters(data):
    for file in data.glob("*.csv"):
        edit(file, lambda table: table.reset_index(), index=True)


def a_short_sample(data):
    edit(data / "sample_submission.csv", lambda table: table[:3])


def only_a_short_sample(data):
    a_short_sample(data)
    (data / "test.csv").unlink()


def wrapped_with_clutter(data):
    inside = data.rename(data.with_name("moved"))
    shutil.move(inside, data / "my test data" / "compet_data")
    (data / "my test data/compet_data/test/._test_00001.png").write_text("clutter")
    Image.new("RGB", (600, 90)).save(data / "my test data/logo1.png")


@pytest.mark.parametrize(
    "change",
    [
        without_endings,
        files_without_endings,
        numbers_alone,
        same_names_and_another_training_folder,
        a_folder_for_each_class,
        a_bare_list_of_ids,
        from_a_spreadsheet,
        one_folder,
        zipped_images,
        no_test_tables,
        without_headers,
        with_row_counters,
        a_short_sample,
        only_a_short_sample,
        wrapped_with_clutter,
    ],
)
def test_other_layouts_read_the_same(data, plain, change):
    change(data)
    assert content(index_of(data)) == content(plain)


@pytest.mark.parametrize(
    ("sample_by", "answers_by"),
    [(None, ["id", "filename"]), ("id", ["filename"]), ("filename", ["id"])],
)
def test_row_numbers_beside_file_names(data, plain, sample_by, answers_by):
    truth = data.parent / "truth.csv"
    classes = true_classes(str(truth), plain).tolist()
    for file in [*data.glob("*.csv"), truth]:
        table = read_csv(file).rename(columns={"id": "filename"})
        table.assign(id=range(len(table))[::-1]).to_csv(file, index=False)
    edit(truth, lambda table: table[[*answers_by, "label"]])
    if sample_by:
        edit(data / "sample_submission.csv", lambda table: table[[sample_by, "label"]])
    else:
        (data / "sample_submission.csv").unlink()

    index = index_of(data)

    assert content(index) == content(plain)
    assert index["form"]["ids"] == read_csv(data / "test.csv")[sample_by or "id"].tolist()
    assert true_classes(str(truth), index).tolist() == classes


def test_settings_name_what_cannot_be_guessed(data, plain):
    numbers_alone(data)
    (data / "train").rename(data / "a")
    (data / "test").rename(data / "b")
    with pytest.raises(UserError, match="creatures_train_images"):
        index_of(data)
    named = index_of(data, creatures_train_images="a", creatures_test_images="b")
    assert content(named) == content(plain)


def test_test_images_never_stand_in_for_missing_training_images(data):
    numbers_alone(data)
    no_test_tables(data)
    shutil.rmtree(data / "train")
    with pytest.raises(UserError, match="train ids have no"):
        index_of(data)


def test_a_namesake_in_another_class_never_stands_in_for_a_missing_image(data):
    a_folder_for_each_class(data)
    for file in sorted(data.glob("train/*/1.*"))[1:]:
        file.unlink()
    with pytest.raises(UserError, match="train ids would share an image"):
        index_of(data)


def test_the_label_column_may_be_named_for_the_sample_alone(data):
    edit(data / "sample_submission.csv", lambda t: t[["id"]].assign(Usage="Public", Guess=""))
    with pytest.raises(UserError, match="creatures_label_column"):
        index_of(data)
    assert index_of(data, creatures_label_column="Guess")["form"]["places"]["label"] == 2


def test_unlisted_images_get_ids_like_the_training_ids(data):
    without_endings(data)
    no_test_tables(data)
    assert index_of(data)["form"]["ids"][0] == "test_00000"


def test_a_sample_alone_may_list_some_of_the_images(data, caplog):
    caplog.set_level("INFO")
    (data / "test.csv").unlink()
    edit(data / "sample_submission.csv", lambda table: table[:7:-1])
    assert index_of(data)["test"]["files"] == [f"test/test_{n:05}.png" for n in (11, 10, 9, 8)]
    assert "test/test_00007.png" in caplog.text


def test_numbers_as_labels_keep_their_spelling_and_order(data):
    numbers = dict(zip(USUAL.classes, ["10", "2", "03", "-1", "NA"], strict=True))
    edit(data / "train.csv", lambda table: table.replace(numbers))
    truth = data.parent / "truth.csv"
    edit(truth, lambda table: table.assign(label="2.0"))
    index = index_of(data)
    assert index["classes"] == ["2", "-1", "03", "10", "NA"]
    assert not true_classes(str(truth), index).any()
    edit(truth, lambda table: table.assign(label="yeti"))
    with pytest.raises(UserError, match=r"truth\.csv.*'yeti'"):
        true_classes(str(truth), index)


def relabel(label):
    return lambda data: edit(data / "train.csv", lambda table: table.replace("crab", label))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: (data / "test/test_00003.png").unlink(), "no image: test_00003.png"),
        (lambda data: (data / "train/train_00001.png").write_text("x"), "train_00001.png is not"),
        (lambda data: Image.new("L", (300, 32)).save(data / "train/train_00002.png"), "300×32"),
        (lambda data: shutil.copytree(data / "test", data / "test copy"), "more than one image"),
        (lambda data: shutil.rmtree(data / "test"), "no test images"),
        (lambda data: edit(data / "train.csv", lambda t: t.assign(label="a")), "only the label"),
        (lambda data: edit(data / "train.csv", lambda t: t.iloc[[0] * 1001]), "limit of 1000"),
        (lambda data: edit(data / "test.csv", lambda t: t.iloc[[0, 0]]), "used twice"),
        (relabel(""), "no label for train_00001.png"),
        (lambda data: (data / "test/test_00003.png").rename(data / "test/3.psd"), "test/3.psd"),
        (relabel("=1+1"), "formula"),
    ],
)
def test_bad_data_is_named(data, damage, message):
    damage(data)
    with pytest.raises(UserError, match=message):
        index_of(data)
