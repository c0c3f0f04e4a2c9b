"""The parts of locate's search: templates, merging, counting, and the scout's short cut."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from hideseek.config import validate_config
from hideseek.io.pictures import PictureInMemory
from hideseek.locate import evidence
from hideseek.locate.deciding import best_sightings, calibrated, shared_out
from hideseek.locate.descriptions import Description, describe
from hideseek.locate.locator import Locator
from hideseek.locate.merging import SAME_FIGURE, merge_pieces, overlap, whole_box
from hideseek.locate.outputs import as_coco, count_table, sightings_table
from hideseek.locate.pyramid import tile_grid
from hideseek.locate.scouting import Scouting
from hideseek.locate.session import Session
from hideseek.locate.shortlist import Shortlist, is_settled
from hideseek.search import geometry
from hideseek.search.cast import Cast
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX
from running import DEFAULTS

# Crops are embedded as (fox, hat, anything else).
FOX_IN_A_HAT = Description(
    query=np.zeros(3),
    any_query=np.zeros(3),
    kind=np.array([10, 0, 0]),
    whole=np.array([10, 4, 0]),
    garments=np.array([[0, 4, 0]]),
    rivals=np.array([[0, 0, 10]]),
)


@pytest.fixture(scope="module")
def settings(tiny_model):
    kinds = {"detector": "owlvit", "classifier": "clip", "backbone": "resnet"}
    models = {role: tiny_model(kind) for role, kind in kinds.items()}
    return validate_config(DEFAULTS | models | {"precision": "fp32"})


def cast_of(kind):
    return Cast(characters={"one": {"kind": kind}})


def face(side):
    image = Image.new("RGBA", (200, 200))
    pen = ImageDraw.Draw(image)
    pen.ellipse((0, 0, 199, 199), "yellow", "black", 8)
    for box, colour in (((40, 50, 85, 95), "blue"), ((115, 50, 160, 95), "blue")):
        pen.rectangle(box, colour)
    pen.rectangle((50, 130, 150, 160), "red")
    return image.resize((side, side), Image.Resampling.LANCZOS)


def clutter(seed):
    random, image = np.random.default_rng(seed), Image.new("RGB", (400, 300), "grey")
    for x, y, width, height, *colour in random.integers(
        0, [400, 300, 30, 30, *[256] * 3], (900, 7)
    ):
        ImageDraw.Draw(image).ellipse((x, y, x + width, y + height), tuple(colour), "black")
    return image


@pytest.mark.parametrize("side", [20, 70])
def test_a_sprite_alone_leads_to_its_figure_at_any_size(settings, side):
    scene = clutter(side)
    scene.paste(face(side), (250, 120), face(side))
    picture, figures = PictureInMemory(np.asarray(scene)), {"one": [np.asarray(face(200))]}
    locator = Session(settings, 1).locator(cast_of("a face"), settings, figures)
    found = locator.candidates(picture, 3)["one"].query("is_match")
    best = found.loc[found["match"].idxmax(), BOX].to_numpy(float)
    assert geometry.contains(np.array([250, 120, 250 + side, 120 + side]), geometry.centres(best))


@pytest.mark.parametrize(
    ("side", "height", "names", "is_rested"),
    [(2, 1e6, "a", True), (9, 1e6, "a", False), (2, 3, "a", False), (2, 1e6, "ab", False)],
)
def test_the_detector_rests_if_all_have_sprites_and_one_is_found_tiny(
    settings, side, height, names, is_rested
):
    picture = PictureInMemory(np.asarray(clutter(0).resize((120, 90))))
    boxes = np.array([[x, 0, x + side, side] for x in range(0, 100, 10)], float)
    peaks = Detections.proposed("sprite", (120, 90), boxes, np.array([height] + [3.0] * 9))
    session, templates = Session(settings, 1), SimpleNamespace(propose=lambda _: peaks)
    cast = Cast(characters={name: {"kind": "a face"} for name in names})
    encoders = session.features.models.detector.encode, session.features.models.classifier.encode
    locator = Locator(session.features, describe(cast, "{}", [], *encoders), {"a": templates})
    locator.candidates(picture, 1)
    assert (session.features.models.detector.passes == 0) == is_rested


def test_another_question_costs_only_crops_and_the_same_one_nothing(settings, tmp_path):
    picture = PictureInMemory(np.asarray(clutter(0).resize((120, 90))))

    def ask(kind):
        session = Session(settings, 1, tmp_path)
        found = session.locator(cast_of(kind), settings, {}).candidates(picture, 3)["one"]
        models = session.features.models
        return found, models.detector.passes, models.classifier.passes

    first, again, other = ask("a fox"), ask("a fox"), ask("a red car")
    assert min(first[1:]) > 0
    assert again[1:] == (0, 0)
    assert again[0].equals(first[0])
    assert other[1] == 0
    assert other[2] < first[2]


@given(st.integers(1, 5000), st.integers(1, 5000), st.integers(200, 2000))
def test_tiles_cover_the_picture(width, height, side):
    tiles = tile_grid(np.array([width, height]), side)
    points = np.random.default_rng(0).uniform(0, [width, height], (100, 2))
    assert geometry.contains(tiles[:, None], points).any(axis=0).all()
    assert (geometry.clip(tiles, width, height) == tiles).all()


@given(st.integers(0, 1000))
def test_merged_figures_are_apart_and_every_piece_is_on_a_better_one(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 100, (20, 2))
    boxes = np.hstack([corners, corners + random.uniform(5, 50, (20, 2))])
    pieces = pd.DataFrame(boxes, columns=BOX).assign(confidence=random.random(20))
    figures = merge_pieces(pieces)
    for row, box in enumerate(boxes):
        under = figures[overlap(box, figures[BOX].to_numpy()) >= SAME_FIGURE]
        assert under["confidence"].max() >= pieces["confidence"][row]
        assert row not in figures.index or len(under) == 1


def test_a_head_grows_to_its_figure_and_not_to_the_crowd_or_a_neighbour():
    head, figure, _crowd, _neighbour = boxes = np.array(
        [[40, 10, 60, 30], [30, 10, 70, 90], [0, 0, 200, 200], [70, 10, 110, 90]]
    )
    logits = np.array([[0], [-0.3], [1], [2]])
    detected = Detections.proposed("detector", (200, 200), boxes, logits[:, 0], logits)
    assert whole_box(head, detected, 25).tolist() == figure.tolist()


def test_a_garment_is_missing_only_if_no_crop_of_a_clear_figure_shows_it():
    boxes = np.array([[0, 0, 9, 9], [0, 0, 9, 4], [20, 0, 29, 9], [40, 0, 49, 9]])
    body, hat, bare, blur = [1, -1, 0], [0, 1, 0], [1, -1, 0], [0, -1, 0.5]
    missing = evidence.missing(boxes, np.array([body, hat, bare, blur]), FOX_IN_A_HAT)
    assert missing.round(1).tolist() == [0, 0, 1, 0]


def test_a_count_goes_on_while_it_finds_figures():
    figures, likely = pd.Series([0.9, 0.9, 0.2, 0.1]), [1, 2, 2, 2, 2, 2]
    assert is_settled(figures, likely[:1], 3)
    assert [is_settled(figures, likely[:5], count) for count in ("all", 4)] == [False, False]
    assert [is_settled(figures, likely, count) for count in ("all", 4, 5)] == [True, True, False]


def candidates(*logits, margin=0):
    """Returns a figure for each logit, side by side."""
    boxes = [(20 * place, 0, 20 * place + 9, 9) for place in range(len(logits))]
    table = pd.DataFrame(boxes, columns=BOX, dtype=float)
    table = table.assign(logit=logits, margin=margin, missing=0, by_sprite=False)
    return table.assign(confidence=evidence.confidence(table["logit"], table["missing"]))


def test_a_figure_that_fits_two_characters_goes_to_the_one_with_no_other():
    shared = shared_out({"Ann": candidates(2.0, 1.5), "Bo": candidates(1.5, -3.0)})
    assert [own["confidence"].idxmax() for own in shared.values()] == [1, 0]


def test_a_doubtful_figure_is_confident_only_if_it_leads_clearly():
    alone, crowded = candidates(-0.5, -4, -4), candidates(-0.5, -0.6, -0.7)
    assert calibrated(alone, 3)["confidence"][0] > 0.5 > calibrated(crowded, 3)["confidence"].max()


def test_a_count_takes_clear_crops_only_beside_a_confident_or_very_clear_one():
    def count(logit, margin):
        table = calibrated(candidates(logit, -2.1, -2.1, margin=[margin, 3.5, -3]), "all")
        return len(best_sightings({"dog": table}, "all"))

    assert [count(1.0, 4), count(-2.0, 4), count(-2.0, 7)] == [2, 0, 2]


@pytest.mark.parametrize(("in_the_whole", "right"), [([0.8, 1, 0], 30), ([0, 0, 1], 10)])
def test_a_piece_grows_far_only_if_the_classifier_sees_it_in_the_whole(in_the_whole, right):
    boxes, logits = np.array([[0, 0, 10, 10], [0, 0, 30, 30]], float), np.array([[0], [1]])
    detected = Detections.proposed("detector", (99, 99), boxes, logits[:, 0], logits)
    piece = pd.DataFrame(boxes[:1], columns=BOX)
    piece = piece.assign(is_match=False, by_sprite=False, detector=1, region=1, prominence=0)

    def embed(crops):
        return np.where(crops[:, 2:3] == 10, [1, 1, 0], in_the_whole)

    assert Shortlist(piece, detected, FOX_IN_A_HAT, embed).settle(1)["right"].item() == right


def test_all_gives_each_confident_figure_once_and_a_count_of_none_too():
    rows = [(0, 0, 9, 9, 0.9), (0, 0, 9, 4, 0.8), (20, 0, 29, 9, 0.6), (40, 0, 49, 9, 0.4)]
    dogs = pd.DataFrame(rows, columns=[*BOX, "confidence"])
    found = best_sightings({"dog": dogs, "cat": dogs[3:]}, "all").assign(picture="b.png")
    sizes, names = {"a.png": [50, 9], "b.png": [50, 9]}, ["dog", "cat"]
    table = sightings_table([found], list(sizes))
    assert count_table(table, list(sizes), names)["count"].tolist() == [0, 0, 2, 0]
    coco = as_coco(table, sizes, names)
    assert [len(coco[part]) for part in ("images", "categories", "annotations")] == [2, 2, 2]
    assert (
        count_table(sightings_table([found[:0]], ["a.png"]), ["a.png"], names)["count"].sum() == 0
    )


class OneCrop(PictureInMemory):
    """Stands for a picture, for the scout that proposes its one box, and for the embedder."""

    def propose(self, _):
        return Detections.proposed(
            "", (9, 9), np.array([[0, 0, 9, 9]]), np.ones(1), np.ones((1, 1))
        )

    def embed(self, picture, _):
        return picture.pixels

    def release(self):
        pass


def test_the_scout_is_used_only_where_it_knows_the_cast_and_finds_some_of_it():
    fox, tree = OneCrop(np.array([[1, 1, 0]])), OneCrop(np.array([[0, 0, 1]]))
    scouting, judged = (
        Scouting(fox, fox, {"fox": FOX_IN_A_HAT}),
        dict.fromkeys("abc", np.zeros((1, 4))),
    )
    assert scouting.knows_the_cast({"a": fox, "b": fox, "c": fox}, judged)
    assert not scouting.knows_the_cast({"a": fox, "b": fox, "c": tree}, judged)
    assert scouting.candidates(fox)["fox"]["confidence"].item() > 0.5
    assert scouting.candidates(tree) is None
