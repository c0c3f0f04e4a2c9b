"""The search of find and locate: proposals, the policy, merging, attributes and templates."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from hideseek.io.pictures import PictureInMemory
from hideseek.locate.description import COLOUR_PHRASE, split_colour, with_article
from hideseek.locate.inputs import Exemplars
from hideseek.locate.policy import FindPolicy
from hideseek.locate.proposals import ZOOMS, tile_grid
from hideseek.locate.ranker import MAX_IOU, assign, merge_objects
from hideseek.locate.searcher import Searcher, Target
from hideseek.locate.templates import TemplateProposer
from hideseek.models.runtime import load_backbone, load_classifier, load_detector
from hideseek.search import geometry
from hideseek.search.cast import Character
from hideseek.search.detections import Detections
from hideseek.search.loop import search


@pytest.fixture
def new_searcher(tiny_model):
    def make(cache=None):
        return Searcher(
            load_detector(tiny_model("owlvit"), precision="fp32"),
            load_classifier(tiny_model("clip"), precision="fp32"),
            lambda: load_backbone(tiny_model("resnet"), precision="fp32"),
            cache,
        )

    return make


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


def boxes_of(origin, *rows, size=(1000, 1000), **data):
    """Takes rows of left, top, right, bottom and confidence."""
    table = np.array(rows, float)
    data = {name: np.broadcast_to(value, len(rows)).astype(float) for name, value in data.items()}
    return Detections.proposed(origin, size, table[:, :4], table[:, 4], **data)


@pytest.mark.parametrize("side", [20, 70])
def test_a_sprites_template_matches_its_figure_at_any_size(new_searcher, side):
    scene = clutter(side)
    scene.paste(face(side), (250, 120), face(side))
    templates = TemplateProposer(new_searcher().maps, [np.asarray(face(200))])
    found = templates.propose(PictureInMemory(np.asarray(scene)))
    best = found.centres[np.argmax(found.data["height"] + 40 * found.data["close_up"])]
    assert geometry.contains(np.array([250, 120, 250 + side, 120 + side]), best)


def test_another_question_costs_no_tiles_and_the_same_one_nothing(new_searcher, tmp_path):
    picture = PictureInMemory(np.asarray(clutter(0)))

    def ask(kind):
        searcher = new_searcher(tmp_path)
        target = Target(searcher, Character(kind=kind, wears=["a hat"]), Exemplars())
        found = searcher.find(picture, {"one": target}, 3, 0.5)["one"]
        return found.confidence.tolist(), searcher.detector.passes, searcher.classifier.passes

    first, again, other = ask("a fox"), ask("a fox"), ask("a car")
    assert min(first[1:]) > 0
    assert again == (first[0], 0, 0)
    assert other[1] == 0


def test_halving_both_models_logits_changes_no_confidence(new_searcher, monkeypatch):
    picture, words = PictureInMemory(np.asarray(clutter(1))), Character(kind="a fox", wears="a hat")
    usual, halved = new_searcher(), new_searcher()
    encode, embed = halved.classifier.encode, halved.detector.embed
    monkeypatch.setattr(halved.classifier, "encode", lambda texts: encode(texts) / 2)
    monkeypatch.setattr(halved.detector, "embed", lambda x: [(b, p / 2) for b, p in embed(x)])
    expected, found = (
        Target(one, words, Exemplars()).search(one.patches(picture), 3) for one in (usual, halved)
    )
    assert expected.is_classified.any()
    assert found.confidence == pytest.approx(expected.confidence, rel=1e-2)


def test_a_given_box_is_certain_and_is_not_found_twice(new_searcher):
    picture, box = PictureInMemory(np.asarray(clutter(2))), np.array([100, 80, 300, 220])
    searcher = new_searcher()
    target = Target(searcher, None, Exemplars(boxes=[box]))
    found = searcher.find(picture, {"one": target}, "all", 0)["one"]
    assert (found.boxes[0].tolist(), found.confidence[0]) == (box.tolist(), 1)
    assert len(found) > 1
    assert geometry.iou(box, found.boxes[1:]).max() <= MAX_IOU


# The probability is the sigmoid of `logit`, and a crop's one value is its colour's logit.
WEIGHTS = {
    "words": {"logit": 1},
    "words, classified": {"box_logit": 1},
    "template": {"logit": 1},
    "colour": {"colour": 1},
    "words, offset": {"intercept": 0},
    "template, offset": {"intercept": 0},
}
LARGE, SMALL = (0, 0, 300, 300, 0), (0, 0, 20, 20, 0)


def run_policy(box, logit, crowding=0, side=1000, count=3, colour=None, template=None):
    """Returns the stages that ran, and the result, if each proposes one box."""
    attributes = [] if colour is None else ["colour"]

    def score_crops(embeddings):
        return dict.fromkeys(attributes, embeddings[:, 0])

    policy, stages = FindPolicy(WEIGHTS, count, score_crops, attributes, template is not None), []

    def propose(_):
        stages.append(policy.zoom if policy.stage == "detector" else policy.stage)
        if policy.stage == "templates":
            return boxes_of("template", (500, 500, 520, 520, 0), size=(side, side), logit=template)
        return boxes_of("words", box, size=(side, side), logit=logit, crowding=crowding)

    embedder = SimpleNamespace(embed=lambda _, boxes: np.full((len(boxes), 1), colour or 0.0))
    return stages, search(None, [propose] * 9, embedder, policy)


@pytest.mark.parametrize(
    ("case", "stages", "is_classified"),
    [
        ({"box": LARGE, "logit": 3}, [1], False),  # Plain to see in a photograph.
        ({"box": LARGE, "logit": -9}, [1], False),  # Plainly absent.
        ({"box": LARGE, "logit": -1}, [1], True),
        ({"box": SMALL, "logit": 3}, [1, 2.25], False),
        ({"box": SMALL, "logit": 3, "side": 300}, [1], False),
        ({"box": LARGE, "logit": -9, "side": 4000}, [1, 2.25, 4.5], False),
        ({"box": LARGE, "logit": -4, "crowding": 1}, [1, 2.25, 4.5], True),
        ({"box": LARGE, "logit": 3, "crowding": 1, "count": "all"}, [1, 2.25, 4.5], True),
        ({"box": LARGE, "logit": -9, "crowding": 1, "template": 3}, [1, 2.25, "templates"], False),
    ],
)
def test_time_is_spent_by_need(case, stages, is_classified):
    ran, found = run_policy(**case)
    assert (ran, found.is_classified.any()) == (stages, is_classified)


def test_a_true_attribute_keeps_a_box_and_a_false_one_rejects_it():
    plain, true, false = (run_policy(LARGE, 3, colour=one)[1] for one in (None, 9, -9))
    assert true.confidence == pytest.approx(plain.confidence, abs=0.01)
    assert false.confidence < 0.2


def test_words_and_a_box_may_propose_the_same_object_at_each_zoom():
    parts = [boxes_of(origin, LARGE, logit=-4, crowding=1) for origin in ("words", "box")]
    weights = WEIGHTS | {"box": {"logit": 1}, "box, offset": {"intercept": 0}}
    policy = FindPolicy(weights, 3, lambda _: {}, [], False)
    embedder = SimpleNamespace(embed=lambda _, boxes: np.ones((len(boxes), 1)))
    found = search(None, [lambda _: Detections.merge(parts)] * 3, embedder, policy)
    assert found.is_classified.tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a red drum", ("a drum", "red")),
        ("an orange and white cat", ("a cat", "orange and white")),
        ("a white, red owl in a red hat", ("an owl in a red hat", "white, red")),
        ("an orange near a table", ("an orange near a table", "")),
        ("a dog with red eyes", ("a dog with red eyes", "")),
        ("an orange", ("an orange", "")),
        ("a hot dog", ("a hot dog", "")),
    ],
)
def test_colours_are_split_from_the_kind(text, expected):
    colours = ("red", "orange", "white", COLOUR_PHRASE)
    encoder = SimpleNamespace(
        encode=lambda texts: np.array([[one in colours, 1] for one in texts], float),
        vocabulary=np.array([[0, 0.9], [0, 1.1]]),
    )
    assert split_colour(text, encoder) == expected


def test_a_noun_is_asked_alike_however_it_is_typed():
    assert set(map(with_article, ["owl", "An  Owl ", "the owl", "a owl"])) == {"an owl"}


@given(st.integers(1, 5000), st.integers(1, 5000), st.sampled_from(ZOOMS))
def test_tiles_cover_the_picture(width, height, zoom):
    tiles = tile_grid(np.array([width, height]), zoom)
    points = np.random.default_rng(0).uniform(0, [width, height], (100, 2))
    assert geometry.contains(tiles[:, None], points).any(axis=0).all()
    assert (geometry.clip(tiles, width, height) == tiles).all()


@given(st.integers(0, 1000))
def test_templates_never_lower_or_shrink_what_the_words_found(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 100, (20, 2))
    rows = np.hstack([corners, corners + random.uniform(5, 50, (20, 2)), random.random((20, 1))])
    words = boxes_of("words", *rows[:10])
    alone = merge_objects(words)
    both = merge_objects(Detections.merge([boxes_of("template", *rows[10:]), words]))
    assert (np.diff(both.confidence) <= 0).all()
    for box, confidence in zip(alone.boxes, alone.confidence, strict=True):
        assert both.confidence[(both.boxes == box).all(axis=1)] >= confidence


def test_a_matched_head_adds_to_its_figure():
    parts = boxes_of("words", (0, 0, 40, 90, 0.5)), boxes_of("template", (10, 0, 30, 20, 0.8))
    merged = merge_objects(Detections.merge(parts))
    assert merged.boxes.tolist() == [[0, 0, 40, 90]]
    assert merged.confidence == pytest.approx([0.9])


def test_a_sure_match_is_not_moved_to_a_scrap_or_a_crowd():
    words = boxes_of("words", (0, 0, 400, 400, 0.4), (510, 10, 530, 30, 0.4))
    matches = boxes_of("template", (10, 10, 30, 30, 0.95), (500, 0, 700, 240, 0.9))
    merged = merge_objects(Detections.merge([words, matches]))
    assert merged.boxes[:2].tolist() == matches.boxes.tolist()


def test_every_clear_object_of_the_kind_has_its_colour_checked():
    row = [(300 * place, 0, 300 * place + 290, 290, 0) for place in range(6)]
    found = boxes_of("words", *row, logit=np.linspace(4, 3, 6), crowding=0)
    embedder = SimpleNamespace(embed=lambda _, boxes: np.where(boxes[:, :1] == 1500, 9.0, -9.0))
    policy = FindPolicy(WEIGHTS, 3, lambda crops: {"colour": crops[:, 0]}, ["colour"], False)
    assert (search(None, [lambda _: found], embedder, policy).confidence > 0.5).nonzero()[0] == [5]


def test_a_figure_that_fits_two_characters_goes_to_the_one_with_no_other():
    ann = boxes_of("template", (0, 0, 9, 9, 0.9), (20, 0, 29, 9, 0.8))
    bo = boxes_of("template", (0, 0, 9, 9, 0.8), (20, 0, 29, 9, 0.05))
    assert [own.boxes[0, 0] for own in assign({"Ann": ann, "Bo": bo}).values()] == [20, 0]
