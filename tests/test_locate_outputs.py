"""What locate reads and writes around the search."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from hideseek.config import validate_config
from hideseek.errors import UserError
from hideseek.generate.crowds import write_crowds
from hideseek.io.files import write_json
from hideseek.io.sources import Source
from hideseek.locate.drawing import drawing_names
from hideseek.locate.index import index_pictures
from hideseek.locate.outputs import as_coco, sightings_table
from hideseek.locate.planning import plan_search
from hideseek.search.cast import AGENTS, Cast, read_cast
from hideseek.search.geometry import BOX
from running import DEFAULTS

WALLY = {"kind": "a man", "wears": ["a red and white striped shirt", "glasses"]}


def cast_of(**characters):
    return Cast(characters=characters)


def test_the_coco_file_holds_the_confident_sightings_and_can_be_evaluated(tmp_path):
    rows = [
        ("a.png", "fox", 10, 20, 50, 80, 0.9),
        ("a.png", "fox", 60, 20, 90, 80, 0.2),
        ("b.png", "fox", 5, 5, 25, 25, 0.1),
    ]
    found = pd.DataFrame(rows, columns=["picture", "character", *BOX, "confidence"])
    sizes = {"a.png": [100, 90], "b.png": [40, 30]}
    table = sightings_table([found], list(sizes))
    write_json(as_coco(table, sizes, ["fox"]), tmp_path / "coco.json")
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


@given(st.sets(st.lists(st.sampled_from([".png", ".jpg", ".PNG"]), min_size=1).map("".join)))
def test_every_picture_has_a_drawing_of_its_own(suffixes):
    files = sorted(f"b{suffix}" for suffix in suffixes)
    names = drawing_names(files)
    assert len(set(names.values())) == len(files)
    assert all(name.startswith(file) and name.endswith(".jpg") for file, name in names.items())


def test_a_page_named_after_a_character_is_no_sprite(tmp_path):
    page, cut_out = Image.new("RGB", (600, 400)), Image.new("RGBA", (600, 600))
    files = {"wally 10.png": page, "wally 9.png": page, "sprites/fox/1.png": page}
    files |= {"water_sprites.png": page}
    files |= {"Wally.png": page.resize((40, 90)), "fox.png": cut_out}
    for name, image in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / name)
    cast = cast_of(wally=WALLY, fox={"kind": "a fox"})
    index = index_pictures(Source(str(tmp_path), "pictures"), cast, tmp_path / "cache")
    assert index["scenes"] == ["wally 9.png", "wally 10.png", "water_sprites.png"]
    assert index["sprites"] == {"Wally.png": "wally", "fox.png": "fox", "sprites/fox/1.png": "fox"}


@pytest.mark.parametrize(
    ("name", "is_whole", "message"),
    [
        ("page.pdf", True, r"no picture.*\n.*page\.pdf"),
        ("page.png", False, "page.png is not a whole"),
        ("=1+1.png", True, "as a formula"),
    ],
)
def test_bad_pictures_are_named_before_any_search(tmp_path, name, is_whole, message):
    Image.new("RGB", (50, 50)).save(tmp_path / name)
    if not is_whole:
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:50])
    with pytest.raises(UserError, match=message):
        index_pictures(Source(str(tmp_path), "pictures"), cast_of(wally=WALLY), tmp_path / "cache")


def test_the_plan_follows_the_folder_and_scouts_only_many_pictures_of_distinct_kinds(tmp_path):
    def plan(cast, **settings):
        return plan_search(validate_config(DEFAULTS | settings | {"pictures": str(tmp_path)}), cast)

    animals, twins = read_cast(AGENTS), cast_of(a={"kind": "a fox"}, b={"kind": "a fox"})
    for number in range(3):
        (tmp_path / f"{number}.png").touch()
    assert plan(animals, shards=12) == (3, False, False)
    (tmp_path / "sprites").mkdir()
    (tmp_path / "sprites/fox.png").touch()
    assert plan(animals, every=2) == (2, True, False)
    for number in range(40):
        (tmp_path / f"{number}.png").touch()
    assert plan(animals, shards=12) == (12, True, True)
    assert not plan(twins).may_scout
    assert not plan(animals, sightings="all").may_scout


def test_generated_crowds_repeat_and_lack_one_character(tmp_path):
    for name in ("one", "two"):
        write_crowds(tmp_path / name, pages=1, seed=4, width=400)
    pages = [tmp_path / name / "pictures/page_0.jpg" for name in ("one", "two")]
    assert pages[0].read_bytes() == pages[1].read_bytes()

    cast, truth = read_cast(tmp_path / "one/cast.yaml"), pd.read_csv(tmp_path / "one/truth.csv")
    assert len(truth) == len(cast.characters) - 1
