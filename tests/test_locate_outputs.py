"""What locate reads and writes around the search."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from hideseek.errors import UserError
from hideseek.io.sources import Source
from hideseek.locate.drawing import draw_sightings
from hideseek.locate.folder import drawing_names, write_tables
from hideseek.locate.index import index_pictures
from hideseek.locate.outputs import Sighting, from_table, sightings_table
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX
from hideseek.search.sprites import file_stem, find_sprites

WALLY = {"kind": "a man", "wears": ["a red and white striped shirt", "glasses"]}


def cast_of(**characters):
    return Cast(characters=characters)


def test_the_counts_and_the_coco_file_hold_the_confident_sightings(tmp_path):
    rows = [
        ("a.png", "fox", 10, 20, 50, 80, 0.9),
        ("a.png", "fox", 60, 20, 90, 80, 0.2),
        ("b.png", "fox", 5, 5, 25, 25, 0.1),
    ]
    found = pd.DataFrame(rows, columns=["picture", "character", *BOX, "confidence"])
    sizes = {"a.png": [100, 90], "b.png": [40, 30]}
    table = sightings_table(found, list(sizes), 0.5)
    write_tables(tmp_path, from_table(table), sizes, ["fox"], 0.5)
    assert pd.read_csv(tmp_path / "counts.csv")["count"].tolist() == [1, 0]
    coco = COCO(tmp_path / "coco.json")
    assert len(coco.imgs) == 2

    def precision(bbox):
        answer = {"image_id": 1, "category_id": 1, "bbox": bbox, "score": 1}
        evaluation = COCOeval(coco, coco.loadRes([answer]), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats[0]

    assert precision([10, 20, 40, 60]) == pytest.approx(1)
    assert precision([60, 20, 30, 60]) == 0


@given(
    st.sampled_from([1, 124, 125]).map("é".__mul__),
    st.sets(
        st.lists(st.sampled_from([".png", ".jpg", ".JPG"]), min_size=1, max_size=4).map("".join),
        max_size=5,
    ),
)
def test_every_picture_has_a_drawing_of_its_own(stem, suffixes):
    names = drawing_names(sorted(stem + suffix for suffix in suffixes)).values()
    assert len({name.casefold() for name in names}) == len(suffixes)
    assert all(len(name.encode()) <= 255 and name.lower().endswith(".jpg") for name in names)


def test_a_tiny_sighting_is_shown_enlarged_and_an_unlikely_one_not_at_all():
    pixels = np.full((600, 900, 3), 128, np.uint8)
    pixels[:10, 890:] = (200, 0, 0)
    tiny = Sighting("", "fox", 895, 5, 890, 0, 900, 10, 0.9, 1, False)
    unlikely = Sighting("", "owl", 50, 550, 0, 500, 100, 600, 0.004, 1, True)
    drawn = np.asarray(draw_sightings(pixels, [tiny, unlikely], 0.5))
    assert np.array_equal(drawn[:10, 891:], pixels[:10, 891:])
    assert (drawn == (200, 0, 0)).all(axis=2).sum() > 25 * 100
    assert np.array_equal(drawn[450:, :200], pixels[450:, :200])


NAMES = ["Groot", "Baby Groot", "007", "7", "R2", "R2 2", "🦊", "🐰", "../a", "Sprite", "é" * 300]


@given(
    st.sets(st.sampled_from([*NAMES, "fox", "foxes", "png", "वाली"]), min_size=1), st.integers(9)
)
def test_a_sprite_is_found_again_whatever_its_character_is_called(names, number):
    cast = Cast(characters={name: {"kind": "a thing"} for name in names})
    files = {f"sprites/{file_stem(name)}_{number}.png": name for name in names}
    assert find_sprites(["007.png", *files], cast) == files


def test_the_longest_name_counts_and_a_number_only_among_sprites():
    cast = Cast(characters={name: {"kind": "a thing"} for name in NAMES[:4]})
    files = {"my BabyGroot.png": "Baby Groot", "Groots/1.png": "Groot"}
    files |= {"sprites/007/7.png": "007", "sprites/groot and baby groot.png": None}
    assert find_sprites([*files, "007/7.png"], cast) == files


def test_a_scene_named_after_a_character_is_searched(tmp_path):
    page, cut_out = Image.new("RGB", (600, 400)), Image.new("RGBA", (600, 600))
    small, tiny = page.resize((500, 300)), page.resize((40, 90))
    scenes = {"a.png": page, "fox/1.png": tiny, "fox_1.png": small, "wally 9.png": page}
    scenes |= {"wally 10.png": page, "water_sprites.png": page}
    sprites = {"Wally.png": small, "fox/2.png": cut_out, "fox_head.png": tiny}
    for name, image in (scenes | sprites | {"sprites/fox/1.png": page}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / name)
    cast = cast_of(wally=WALLY, fox={"kind": "a fox"})
    index = index_pictures(Source(str(tmp_path), "pictures"), cast, tmp_path / "cache")
    assert index["scenes"] == list(scenes)
    foxes = dict.fromkeys(["fox/2.png", "fox_head.png", "sprites/fox/1.png"], "fox")
    assert index["sprites"] == {"Wally.png": "wally", **foxes}


@pytest.mark.parametrize(
    ("name", "is_whole", "message"),
    [
        ("page.pdf", True, r"no picture.*\n.*page\.pdf"),
        ("page.png", False, "page.png is not a whole"),
        ("=1+1.png", True, "as a formula"),
        ("a\r=1+1.png", True, r"Rename 'a\\r=1"),
        ("caf\udce9.png", True, "not UTF-8.*Rename 'caf"),
    ],
)
def test_bad_pictures_are_named_before_any_search(tmp_path, name, is_whole, message):
    Image.new("RGB", (50, 50)).save(tmp_path / name)
    if not is_whole:
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:50])
    with pytest.raises(UserError, match=message):
        index_pictures(Source(str(tmp_path), "pictures"), cast_of(wally=WALLY), tmp_path / "cache")
