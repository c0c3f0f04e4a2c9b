"""locate's parts. Tiny random models recognise nothing, so the stand-ins here go by colour."""

from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hideseek.errors import UserError
from hideseek.generate.crowds import write_crowds
from hideseek.io.pictures import Picture, content_digests
from hideseek.io.sources import Source
from hideseek.locate import descriptions, garments, views
from hideseek.locate.close_search import CloseSearch
from hideseek.locate.colouring import Colouring
from hideseek.locate.colours import Palette, closeness
from hideseek.locate.index import index_pictures
from hideseek.locate.itemising import itemised
from hideseek.locate.judging import PRESENT, Judge, best_sightings
from hideseek.locate.planning import plan_search
from hideseek.locate.survey import Surveyor
from hideseek.models.prompts import Prompts
from hideseek.search import geometry
from hideseek.search.cast import AGENTS, Cast, read_cast
from running import DEFAULTS

PAINTS = {"red": (220, 30, 30), "blue": (30, 60, 220), "green": (30, 160, 60)}
GROUND, PATCHES = (200, 190, 170), 24
BLIND_BOXES = np.array([[x, y, 4, 4] for x, y in np.ndindex(PATCHES, PATCHES)]) / PATCHES


def cast_of(**characters):
    return Cast(characters=characters)


WALLY = {"kind": "a man", "wears": ["a red and white striped shirt", "glasses"]}


class BlobDetector(Surveyor):
    """Sees whatever is painted, if it is over a patch tall, and heeds no query."""

    def __init__(self):
        super().__init__(SimpleNamespace(side=384, key="blobs"), "fp32", threads=1)

    def _load(self):
        return lambda tiles: [self._see(tile) for tile in tiles]

    def _see(self, tile):
        painted = (cv2.cvtColor(tile, cv2.COLOR_RGB2HSV)[..., 1] > 128).astype(np.uint8)
        blobs = cv2.connectedComponentsWithStats(painted)[2][1:, :4] / len(tile)
        blobs = blobs[blobs[:, 3] > 1 / PATCHES]
        blobs[:, :2] += blobs[:, 2:] / 2
        boxes = BLIND_BOXES.copy()
        logits = np.full((len(boxes), 2), -9.0)
        boxes[: len(blobs)], logits[: len(blobs)] = blobs, -1
        return logits, boxes


class PaintClassifier:
    key, passes = "paints", 0

    def embed(self, crops):
        self.passes += len(crops)
        seen = [
            [cv2.inRange(crop, paint, paint).any() for paint in PAINTS.values()] for crop in crops
        ]
        return np.column_stack([seen, np.ones(len(crops))])


def embed_text(text):
    """A colour that is named gains where it is seen, and loses where it is not."""
    named = np.array([colour in text.split() for colour in PAINTS])
    return [*(10.0 * named), 3.0 * ("man" in text) - 7.0 * named.sum()]


def paint_crowd(path, size, tall, odd_one=None):
    """Rows of figures in two colours. None is blue and red but `odd_one`, whose box is returned."""
    pixels = np.full((size[1], size[0], 3), GROUND, np.uint8)
    usual = [("green", "red"), ("blue", "green"), ("red", "red"), ("blue", "blue")]
    rows, columns = range(9, size[1] - tall, 3 * tall), range(9, size[0] - tall, 2 * tall)
    corners = [(left, top) for top in rows for left in columns]
    for number, (left, top) in enumerate(corners):
        hat, shirt = ("blue", "red") if number == odd_one else usual[number % len(usual)]
        pixels[top : top + tall, left : left + tall // 2] = PAINTS[shirt]
        pixels[top : top + tall // 4, left : left + tall // 2] = PAINTS[hat]
    Image.fromarray(pixels).save(path)
    left, top = corners[odd_one or 0]
    return np.array([left, top, left + tall // 2, top + tall])


def picture_at(path):
    source = Source(str(path.parent), "pictures")
    return Picture(source, path.name, *content_digests(source, [path.name], path.parent).values())


def close_search(folder, cast, sprites=()):
    settings = cast, DEFAULTS["prompt"], DEFAULTS["distractors"]
    texts, queries = descriptions.classifier_texts(*settings), descriptions.detector_texts(cast)
    prompts = Prompts(texts, np.array([embed_text(text) for text in texts]))
    judges = {name: Judge(one, prompts) for name, one in descriptions.describe(*settings).items()}
    models = SimpleNamespace(detector=BlobDetector(), classifier=PaintClassifier())
    queries = Prompts(queries, np.zeros((len(queries), 1)))
    return CloseSearch(*vars(models).values(), cast, queries, judges, sprites, folder), models


def best(search, path):
    [found] = search.look_at(picture_at(path)).values()
    return best_sightings(found).iloc[0]


def test_a_small_figure_is_told_from_near_misses_and_its_absence_is_noticed(tmp_path):
    box = paint_crowd(tmp_path / "with.png", (700, 400), tall=32, odd_one=27)
    paint_crowd(tmp_path / "without.png", (700, 400), tall=32)
    cast = cast_of(odd={"kind": "a man", "wears": ["a blue hat", "a red shirt"]})
    search, _ = close_search(tmp_path, cast)

    seen = best(search, tmp_path / "with.png")
    assert seen[geometry.BOX].to_numpy() == pytest.approx(box, abs=1)
    assert seen["confidence"] > PRESENT > best(search, tmp_path / "without.png")["confidence"]

    again, models = close_search(tmp_path, cast)
    assert best(again, tmp_path / "with.png").equals(seen)
    assert models.detector.passes == models.classifier.passes == 0


def test_a_sprite_stands_in_for_a_description(tmp_path):
    box = paint_crowd(tmp_path / "page.png", (600, 400), tall=30, odd_one=21)
    Image.open(tmp_path / "page.png").crop((*box[:2] - 3, *box[2:] + 3)).save(tmp_path / "a.png")
    sprites = [(picture_at(tmp_path / "a.png"), 0)]
    search, _ = close_search(tmp_path, cast_of(odd={"kind": "a man"}), sprites)
    assert best(search, tmp_path / "page.png")[geometry.BOX].to_numpy() == pytest.approx(box, abs=1)


def test_the_detector_looks_as_closely_as_the_figures_need(tmp_path):
    passes = []
    for tall in (30, 120):
        paint_crowd(tmp_path / "page.png", (1200, 750), tall)
        detector, pixels = BlobDetector(), picture_at(tmp_path / "page.png").pixels
        surveyed = detector.survey(pixels, np.zeros((1, 1)), [0])
        assert surveyed["figure"] == pytest.approx(tall, abs=2)
        passes.append(detector.passes)
    assert passes[0] > 3 * passes[1]
    assert passes[0] < 120


@pytest.mark.parametrize("size", [(1, 1), (5, 9), (600, 2), (30, 700)])
def test_an_empty_picture_of_any_shape_gets_a_sighting_inside_it(tmp_path, size):
    Image.new("RGB", size, GROUND).save(tmp_path / "blank.png")
    search, models = close_search(tmp_path, cast_of(wally=WALLY))
    seen = best(search, tmp_path / "blank.png")
    assert 0 <= seen["left"] < seen["right"] <= size[0]
    assert 0 <= seen["top"] < seen["bottom"] <= size[1]
    assert seen["confidence"] < PRESENT
    assert models.detector.passes < 120


@given(
    st.lists(st.floats(0, 39), min_size=4, max_size=4),
    st.sampled_from([views.alone, views.upper_part]),
)
def test_every_view_of_a_box_is_a_square(numbers, view):
    corner = np.array(numbers[:2])
    box = geometry.clip(np.hstack([corner, corner + numbers[2:] + 1]), 40, 40)
    height, width, _ = view(np.zeros((40, 40, 3), np.uint8), box).shape
    assert height == width > 0


@pytest.mark.parametrize(
    ("kind", "kept"),
    [
        ("a man", ["a dog", "a tree"]),
        ("A young Girl", ["a dog", "a tree"]),
        ("a postman", ["a dog", "a tree"]),
        ("a wizard", ["a dog", "a tree"]),
        ("a puppy", ["a person", "a man wearing a hat", "a firefighter", "a tree"]),
        ("a spotted dog", ["a person", "a man wearing a hat", "a firefighter", "a tree"]),
    ],
)
def test_no_distractor_may_describe_the_character(kind, kept):
    distractors = ["a person", "a man wearing a hat", "a firefighter", "a dog", "a tree"]
    described = descriptions.describe(cast_of(one={"kind": kind}), "{}", distractors)
    assert [text for text in described["one"].rivals if text in distractors] == kept


def test_nothing_that_stands_beside_a_dressed_person_is_a_rival():
    cast = cast_of(wally=WALLY, rex={"kind": "a dog"})
    assert descriptions.describe(cast, "{}", ["a tree"])["wally"].rivals == ["something"]


@pytest.mark.parametrize(
    ("garment", "others"),
    [
        ("a Gray-and-RED stripey jumper with a badge", ["a grey jumper"]),
        ("a shirt in red and white stripes", ["a red shirt"]),
        ("a red ski cap", []),
        ("an orange coat", ["an orange and white striped coat"]),
        ("a red and white shirt", []),
        (
            "a red beanie",
            ["a red top hat", "a red baseball cap", "a red cowboy hat", "a red helmet"],
        ),
        ("a red hat", []),
        ("glasses", []),
    ],
)
def test_a_garment_is_set_only_against_what_it_is_not(garment, others):
    assert garments.mistaken_for(garment) == others


@pytest.mark.parametrize("colour", garments.COLOURS)
def test_a_web_colour_is_closest_to_its_own_name(colour):
    pixel = np.asarray(Image.new("RGB", (1, 1), {"brown": "saddlebrown"}.get(colour, colour)))
    assert max(garments.COLOURS, key=lambda name: closeness(pixel, name).item()) == colour


def test_two_colours_count_only_where_they_are_together():
    pixels = np.full((20, 60, 3), PAINTS["red"], np.uint8)
    pixels[::2, :20] = pixels[:, 40:] = 255
    shares = Palette(pixels, figure_size=20).share_together(["red", "white"], reach=6)
    assert shares[10, 10] == pytest.approx(0.9, abs=0.01)  # White has a small share in pink.
    assert shares[10, [30, 50]] == pytest.approx([0, 0])


@pytest.mark.parametrize(
    "written",
    [
        {"kind": "a man", "wears": "a red and white shirt, a top hat and glasses"},
        {"kind": "a man in a red and white shirt with a top hat, and glasses"},
        {"kind": "a man, wearing a red and white shirt & a top hat", "wears": ["glasses"]},
    ],
)
def test_an_outfit_in_one_sentence_is_itemised(written):
    listed = cast_of(
        one={"kind": "a man", "wears": ["a red and white shirt", "a top hat", "glasses"]}
    )
    assert itemised(cast_of(one=written)) == listed


def test_what_is_one_thing_stays_whole():
    wears = ["a coat with gold buttons", "a shirt with a crown on it"]
    for cast in (read_cast(AGENTS), cast_of(one={"kind": "a man with a dog", "wears": wears})):
        assert itemised(cast) == cast


@pytest.mark.parametrize(
    ("garment", "is_grey", "lacks_colour"),
    [
        ("a red shirt", False, True),
        ("a red shirt", True, False),
        ("a red striped shirt", False, False),
        ("a red and white shirt with gold buttons", False, False),
        ("black glasses", False, False),
    ],
)
def test_only_a_colour_that_would_show_counts_against_a_figure(garment, is_grey, lacks_colour):
    pixels = np.full((60, 30, 3), 255, np.uint8)
    pixels[::2] = 90 if is_grey else PAINTS["red"]
    [colouring] = Colouring(pixels, np.array([[0, 0, 30, 60]]), 60).outfit([garment], [])
    assert (colouring < 0) == lacks_colour


def test_a_lawn_is_no_green_shirt_but_a_large_shirt_is_no_lawn():
    pixels = np.full((100, 100, 3), (90, 190, 70), np.uint8)
    pixels[:10, :10] = PAINTS["green"]
    small, large = (Palette(pixels, size).share_together(["green"], reach=3) for size in (20, 80))
    assert [small[5, 5], small[50, 50], large[50, 50]] == pytest.approx([1, 0.2, 1])


@pytest.mark.parametrize(
    ("garment", "place"),
    [
        ("a black top hat", garments.HEAD),
        ("a red T-shirt with a crown on it", garments.BODY),
        ("blue jeans", garments.LEGS),
        ("a green umbrella", garments.ANYWHERE),
    ],
)
def test_a_garment_is_looked_for_where_it_is_worn(garment, place):
    assert garments.place_of(garment) == place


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


def test_the_scout_is_only_for_many_pictures_of_distinct_kinds_that_are_not_people(tmp_path):
    animals, twins = read_cast(AGENTS), cast_of(a={"kind": "a fox"}, b={"kind": "a fox"})
    for number in range(3):
        (tmp_path / f"{number}.png").touch()
    assert plan_search(str(tmp_path), animals, 12, 80) == (3, False)
    for number in range(40):
        (tmp_path / f"{number}.png").touch()
    plans = [plan_search(str(tmp_path), one, 12, 80) for one in (animals, twins, cast_of(w=WALLY))]
    assert plans == [(12, True), (12, False), (12, False)]


def test_generated_crowds_repeat_and_their_answers_show_the_outfits(tmp_path):
    for name in ("one", "two"):
        write_crowds(tmp_path / name, pages=1, seed=4, width=400)
    pages = [tmp_path / name / "pictures/page_0.jpg" for name in ("one", "two")]
    assert pages[0].read_bytes() == pages[1].read_bytes()

    cast, truth = read_cast(tmp_path / "one/cast.yaml"), pd.read_csv(tmp_path / "one/truth.csv")
    assert len(truth) == len(cast.characters) - 1
    pixels = np.asarray(Image.open(pages[0]))
    for name, box in zip(truth["character"], truth[geometry.BOX].to_numpy(), strict=True):
        top_colour = garments.colours_in(cast.characters[name].wears[0])[0]
        assert closeness(geometry.cut(pixels, box), top_colour).mean() > 0.02
