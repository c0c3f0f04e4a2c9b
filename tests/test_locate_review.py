"""Verdicts on sightings: how they are read, and what they do to a run's results."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from hideseek.errors import UserError
from hideseek.io.digests import digest_bytes
from hideseek.io.sources import Source
from hideseek.locate.index import index_pictures
from hideseek.pages.review.locate import COLUMNS, correct, read_verdicts, summary, write_sprites
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX
from reviewing import PAGES, PARTY, SIGHTINGS, sighting_row, write_rows

BEACH, FAIR, _ = PAGES
FIRST, SECOND = [100, 100, 200, 300], [1000, 500, 1100, 700]
ELSEWHERE = [1500, 100, 1600, 300]
ROWS = [
    sighting_row(BEACH, "Zoé", "rejected", FIRST, FIRST),
    sighting_row(BEACH, "Zoé", "accepted", SECOND, SECOND),
    sighting_row(BEACH, "007", "accepted", ELSEWHERE, [600, 600, 700, 700]),
    sighting_row(FAIR, "007", "accepted", FIRST),
]
EXPECTED = [
    ["beach.png", "Zoé", *SECOND, 1.0, 1, False, "accepted"],
    ["beach.png", "007", *ELSEWHERE, 1.0, 1, False, "moved"],
    ["fair, 2.png", "Zoé", *FIRST, 0.3, 1, True, ""],
    ["fair, 2.png", "007", *FIRST, 1.0, 1, False, "added"],
]


def corrected(file, sightings=SIGHTINGS, pictures=PAGES):
    verdicts = read_verdicts(str(file), pictures, PARTY)
    table, coco = correct(sightings, verdicts["by_picture"], pictures, PARTY, 0.5)
    rows = table.drop(columns=["x", "y"]).fillna("").to_numpy().tolist()
    return rows, json.loads(json.dumps(coco)), summary(verdicts, table, PARTY, 0.5)


@pytest.fixture
def file(tmp_path):
    return write_rows(tmp_path / "verdicts.csv", ROWS, COLUMNS, separator=";")


def test_each_kind_of_correction_reaches_the_table_and_the_coco_file(file):
    rows, coco, said = corrected(file)
    assert rows == EXPECTED
    assert [image["file_name"] for image in coco["images"]] == [page["file"] for page in PAGES]
    assert [(one["image_id"], one["category_id"], one["bbox"]) for one in coco["annotations"]] == [
        (1, 1, [1000, 500, 100, 200]),
        (1, 2, [1500, 100, 100, 200]),
        (2, 2, [100, 100, 100, 200]),
    ]
    assert "Sightings: 1 accepted, 1 moved, 1 added, 1 rejected." in said
    assert "found them: 1, of which 0 are confident" in said


def test_without_verdicts_nothing_changes():
    table, _ = correct(SIGHTINGS, {}, PAGES, PARTY, 0.5)
    assert table.drop(columns="verdict").to_csv() == SIGHTINGS.to_csv()


def test_with_everything_rejected_the_pictures_and_the_cast_keep_their_ids(tmp_path):
    pages = {page["file"]: page for page in PAGES}
    rows = [
        sighting_row(pages[picture], character, "rejected", box)
        for picture, character, *box in SIGHTINGS[["picture", "character", *BOX]].to_numpy()
    ]
    table, coco, _ = corrected(write_rows(tmp_path / "v.csv", rows, COLUMNS, separator=";"))
    assert table == []
    assert coco == correct(SIGHTINGS, {}, PAGES, PARTY, 0.5)[1] | {"annotations": []}


def test_no_rerun_loses_a_correction(file):
    shifted = SIGHTINGS.assign(**{edge: SIGHTINGS[edge] + 9 for edge in BOX})
    judged = [row for row in EXPECTED if row[-1]]
    for sightings in (shifted, SIGHTINGS[:0], SIGHTINGS[::-1]):
        rows = corrected(file, sightings)[0]
        assert [row for row in rows if row[-1] or row[0] == "beach.png"] == judged

    # A sighting at a new place has not been judged.
    far = SIGHTINGS.assign(top=SIGHTINGS["top"] + 150, bottom=SIGHTINGS["bottom"] + 150)
    assert len(corrected(file, far)[0]) == len(far) + len(judged)


@pytest.mark.parametrize(
    ("verdict", "kept"), [("accepted", [100, 190]), ("rejected", [120, 50, 190])]
)
def test_an_accepted_figure_keeps_one_box_after_a_rerun(tmp_path, verdict, kept):
    head, loose, neighbour = [120, 100, 180, 160], [50, 50, 280, 350], [190, 100, 290, 300]
    boxes = [[102, 100, 202, 300], [98, 96, 198, 296], head, loose, neighbour]
    rerun = pd.DataFrame(boxes, columns=BOX).assign(
        picture="beach.png", character="Zoé", confidence=0.9
    )
    rows = [sighting_row(BEACH, "Zoé", verdict, FIRST, FIRST)]
    table, coco, _ = corrected(write_rows(tmp_path / "v.csv", rows, COLUMNS), rerun)
    assert [row[2] for row in table] == [one["bbox"][0] for one in coco["annotations"]] == kept


def test_verdicts_follow_a_renamed_picture_but_not_a_replaced_one(file):
    pictures = [BEACH | {"file": "coast.png"}, FAIR | {"digest": "0" * 32}]
    rows, _, said = corrected(file, SIGHTINGS[:0], pictures)
    assert rows == [["coast.png", *row[1:]] for row in EXPECTED[:2]]
    assert "not in this run: those on fair, 2.png." in said
    assert len(read_verdicts(str(file), pictures, PARTY)["others"]) == 1


def test_a_typed_file_needs_only_seven_columns(tmp_path):
    header = ["Picture", "Character", "Verdict", *BOX, "Why"]
    rows = [
        ["Beach.PNG", "zoe", "Rejected", 105, 95, "200,0", 300, "= a decoy"],
        ["beach.png", "Wally", "accepted", "1.100", 1, "1.200", 9, ""],
    ]
    file = write_rows(tmp_path / "typed.csv", rows, header, separator=";", encoding="utf-16")
    table, _, said = corrected(file)
    assert [row[1:6] for row in table if row[0] == "beach.png"] == [
        ["Zoé", *SECOND],
        ["007", 600, 600, 700, 700],
    ]
    assert "not in the cast: the verdicts on Wally." in said
    [rejected, wally] = read_verdicts(str(file), PAGES, PARTY)["by_picture"]["beach.png"]
    assert wally["box"] == [1100, 1, 1200, 9]
    assert rejected["notes"] == {"Why": "'= a decoy"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (sighting_row(BEACH, "Zoé", "maybe", ELSEWHERE), "'maybe' is no verdict"),
        (sighting_row(BEACH, "", "accepted", ELSEWHERE), "the character is missing"),
        (sighting_row(BEACH, "Zoé", "accepted", [9, 9, 2001, 99]), "inside the 2000×1000"),
        (sighting_row(BEACH, "Zoé", "accepted", [9, 9, "", 99]), "are not a box"),
        (sighting_row(BEACH, "Zoé", "accepted", FIRST), "has two rows"),
        (sighting_row(BEACH, "=1+1", "accepted", ELSEWHERE), "as a formula"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    file = write_rows(tmp_path / "verdicts.csv", [*ROWS, row], COLUMNS, separator=";")
    with pytest.raises(UserError, match=f"verdicts.csv.*{message}"):
        corrected(file)


def test_the_next_run_uses_the_sprites_of_any_character(tmp_path):
    names = ["Groot", "Baby Groot", "007", "🐸", "../a/b", "Rex {old}", "Sprite", "é" * 300]
    cast = Cast(characters={name: {"kind": "a tree"} for name in names})
    pixels = np.random.default_rng(0).integers(0, 256, (600, 700, 3), np.uint8)
    (folder := tmp_path / "pages").mkdir()
    file = "{a}" + "a" * 247 + ".png"
    Image.fromarray(pixels).save(folder / file)
    digest = digest_bytes((folder / file).read_bytes())
    page = {"file": file, "digest": digest, "width": 700, "height": 600}
    rows = [sighting_row(page, name, "accepted", FIRST, sprite="yes") for name in names]
    rows.append(sighting_row(page, "Groot", "accepted", [0, 0, 9, 9]))
    rows.append(sighting_row(page, "007", "rejected", [0, 0, 9, 9], sprite="yes"))
    verdicts = read_verdicts(str(write_rows(tmp_path / "v.csv", rows, COLUMNS)), [page], cast)
    source = Source(str(folder), "pictures")
    write_sprites(verdicts["by_picture"], [page], cast, source, folder / "sprites")

    index = index_pictures(source, cast, tmp_path / "cache")
    assert (index["scenes"], sorted(index["sprites"].values())) == ([file], sorted(names))
    for sprite in index["sprites"]:
        assert np.array_equal(Image.open(folder / sprite), pixels[100:300, 100:200])
