"""The real scout, taught by stand-in teachers in a world of coloured squares.

Tiny random models cannot recognise anything, so the detector and the classifier here go by colour.
"""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hideseek.io.pictures import Picture, content_digests
from hideseek.io.sources import Source
from hideseek.models.cards import ModelCard
from hideseek.models.prompts import Prompts
from hideseek.models.resnet import convert_backbone
from hideseek.models.runtime import Classifier, Detector
from hideseek.scout.confirming import fit_thresholds
from hideseek.scout.examining import put_to_the_test
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import BY_CLOSER_LOOK, BY_SCOUT, MISSED
from hideseek.scout.report import scout_report
from hideseek.scout.schooling import FIRST, HELD_OUT, learn
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.sprites import cut_sprites
from hideseek.scout.teaching import SCENES_IN_A_ROUND
from hideseek.search import geometry
from hideseek.search.prompts import CastScorer
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.cascade import Cascade

COLOURS = {"red": (230, 20, 20), "blue": (20, 20, 230)}
SIDE, SIZE, SCENES = 400, 40, 48


def detect_by_colour(self, tiles, _):
    self.passes += 1
    [pixels] = tiles
    boxes = [(left, 0, left + SIZE, SIZE) for left in range(0, 4 * SIZE, SIZE)]
    for colour in COLOURS.values():
        left, top, width, height = cv2.boundingRect(cv2.inRange(pixels, colour, colour))
        boxes.append((left, top, left + width, top + height))
    return [(np.array(boxes, float), np.linspace(0.1, 0.9, len(boxes))[:, None])]


def embed_by_colour(self, crops):
    self.passes += len(crops)
    shares = [[(crop == one).all(axis=2).mean() for one in COLOURS.values()] for crop in crops]
    return np.column_stack([shares, np.ones(len(crops))])


def inquire(world, number, table, is_surveyed=False, **changes):
    """The sightings, and the tiles and crops that they took."""
    finder, lesson, pictures, _ = world
    models = finder.models.detector, finder.models.classifier
    before = np.array([model.passes for model in models])
    inquiry = Cascade(finder, replace(lesson, **changes), pictures[number], np.array(table))
    return inquiry.run(is_surveyed), *([model.passes for model in models] - before)


def pictures_in(folder):
    source = Source(str(folder), "data")
    digests = content_digests(source, source.names((".png", ".jpg")), folder / "cache")
    return [Picture(source, *picture) for picture in digests.items()]


@pytest.fixture(scope="module")
def world(tmp_path_factory, tiny_model):
    folder, random = tmp_path_factory.mktemp("squares"), np.random.default_rng(0)
    centres = []
    for number in range(SCENES):
        pixels = cv2.resize(random.integers(90, 170, (20, 20, 3), np.uint8), (SIDE, SIDE))
        corners = random.integers(SIZE + 10, [SIDE // 2 - SIZE, SIDE - SIZE], (2, 2))
        corners[1, 0] += SIDE // 2
        shown = list(COLOURS.values())[: 1 if number == SCENES - 1 else 2]
        for (left, top), colour in zip(corners, shown, strict=False):
            pixels[top : top + SIZE, left : left + SIZE] = colour
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
        centres.append(corners + SIZE / 2)

    card = ModelCard(name="", role="", key="colours", folder=folder)
    plain = [[25, 0, -5], [0, 25, -5]]
    prompts = Prompts(list("rbRB?"), np.array([*plain, *plain, [0, 0, 0]]))
    garments = {name: prompts.only([name[0]]) for name in COLOURS}
    runtimes = Detector(card, "fp32", 1), Classifier(card, "fp32", 1)
    models = ZeroShotModels(*runtimes, prompts, CastScorer(prompts, garments), 6)
    finder = Finder(models, convert_backbone(tiny_model("resnet")), folder / "cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Detector, "detect", detect_by_colour)
        patch.setattr(Classifier, "embed", embed_by_colour)
        pictures = pictures_in(folder)
        yield finder, learn(finder, pictures[:40], sprites=[]), pictures, centres


def test_a_good_scout_is_trusted_and_spares_the_detector(world):
    _, lesson, _, centres = world
    assert lesson.is_trusted
    assert lesson.sizes.typical(SIDE, SIDE) == pytest.approx(SIZE)
    report = scout_report(lesson, list(COLOURS)).set_index("measure")
    assert report.loc[["red, scout alone", "512 px, scout alone"], "count"].tolist() == [10, 20]

    for number in (40, 41, 42):
        seen, tiles, _ = inquire(world, number, [0.5, 0.5])
        boxes = seen.groupby("character", sort=False).first()[geometry.BOX].to_numpy()
        assert np.abs(geometry.centres(boxes) - centres[number]).max() < SIZE / 3
        assert tiles == 0


def test_only_crops_that_could_change_the_answer_are_classified_and_none_twice(world):
    seen, _, crops = inquire(world, 43, [0.99, 0.01])
    assert crops == 1
    assert seen.loc[seen["glimpse"] > 0, "character"].tolist() == ["blue"]
    assert inquire(world, 43, [0.5, 0.5])[2] == 1
    # What the cache happens to hold changes nothing.
    again, _, crops = inquire(world, 43, [0.99, 0.01])
    assert (again[geometry.BOX].equals(seen[geometry.BOX]), crops) == (True, 0)


def test_a_survey_classifies_every_animal_whatever_the_table_says(world):
    seen, _, _ = inquire(world, 44, [0.99, 0.01], is_surveyed=True)
    assert (seen.groupby("character")["sureness"].max() > 1).all()


def test_the_detector_looks_closer_only_where_no_find_explains_the_table(world):
    assert inquire(world, -1, [0.3, 0.7])[1] == 0
    assert inquire(world, -1, [0.001, 0.999])[1] == 1


@pytest.mark.parametrize(("missed", "tiles"), [(0, 0), (6, 1)])
def test_an_undressed_twin_calls_the_detector_if_the_scout_often_misses(
    world, monkeypatch, missed, tiles
):
    monkeypatch.setattr(CastScorer, "attribute_logits", lambda *_: np.array([-2.0]))
    outfits = dict.fromkeys(COLOURS, np.array([[0], [1]]))
    trials = np.array([(0, SIDE, BY_SCOUT)] * 24 + [(0, SIDE, BY_CLOSER_LOOK)] * missed)
    assert inquire(world, 45, [1, 0], outfits=outfits, trials=trials)[1] == tiles


def test_teaching_stops_once_the_scout_is_seldom_wrong(world):
    heads = list(world[0].cache.glob("lessons/*/after*"))
    assert 1 <= len(heads) < (40 - HELD_OUT) / SCENES_IN_A_ROUND


def test_a_run_that_died_in_the_scouts_test_does_not_teach_again(world):
    finder, lesson, pictures, _ = world
    next(finder.cache.glob("lessons/*/tested.npz")).unlink()
    before = finder.backbone.passes
    resumed = learn(finder, pictures[:40], sprites=[])
    assert finder.backbone.passes == before
    assert resumed.trials.tolist() == lesson.trials.tolist()


def test_other_prompts_are_taught_anew(world, monkeypatch):
    finder, _, pictures, _ = world
    monkeypatch.setattr("hideseek.scout.schooling.MIN_TO_TEACH_WITH", 999)  # Which ends it soon.
    assert learn(finder, pictures[:40], sprites=[]).head
    prompts = finder.models.scorer.classes._replace(texts=list("rbRB!"))
    monkeypatch.setattr(
        finder,
        "models",
        replace(finder.models, scorer=replace(finder.models.scorer, classes=prompts)),
    )
    assert not learn(finder, pictures[:40], sprites=[]).head


def test_a_bad_scout_is_rejected_and_the_detector_searches_every_scene(world):
    finder, lesson, pictures, _ = world
    contrary = {name: -lesson.head[name] for name in ("output.weight", "output.bias")}
    bad = replace(lesson, head=lesson.head | contrary)
    bad = put_to_the_test(finder, bad, pictures[FIRST : FIRST + HELD_OUT])
    assert len(bad.trials) == 2 * HELD_OUT
    assert not bad.is_trusted

    tiles = finder.models.detector.passes
    finder.look_at(pictures[35], bad)
    assert finder.models.detector.passes == tiles + 1


@pytest.mark.parametrize(
    ("by_scout", "by_closer_look", "missed", "is_trusted"),
    [(30, 8, 2, True), (37, 0, 3, False), (20, 20, 0, False), (10, 0, 0, False)],
)
def test_what_earns_trust(world, by_scout, by_closer_look, missed, is_trusted):
    outcomes = [BY_SCOUT] * by_scout + [BY_CLOSER_LOOK] * by_closer_look + [MISSED] * missed
    trials = np.array([(0, 1024, outcome) for outcome in outcomes])
    assert replace(world[1], trials=trials).is_trusted == is_trusted


def test_more_zooms_never_cost_a_scout_its_trust(world, monkeypatch):
    def test(_, lesson, __):
        one = [BY_SCOUT] * 24 + [BY_CLOSER_LOOK] * 6
        outcomes = one if len(lesson.zooms) == 1 else [BY_SCOUT] * 28 + [MISSED] * 2
        return replace(lesson, trials=np.array([(0, 1024, outcome) for outcome in outcomes]))

    monkeypatch.setattr("hideseek.scout.examining._test", test)
    assert put_to_the_test(*world[:3]).is_trusted


def test_a_scout_that_fails_at_one_picture_size_is_not_trusted(world):
    trials = np.array([(0, 1024, BY_SCOUT)] * 40 + [(0, 4096, MISSED)] * 2)
    assert not replace(world[1], trials=trials).is_trusted


@given(st.floats(0.5, 5), st.floats(0, 10), st.floats(0.3, 1))
def test_thresholds_follow_the_models_own_scale(scale, shift, share_present):
    random = np.random.default_rng(0)
    boxes = np.array([[20.0 * i, 0, 20 * i + 10, 10] for i in range(6)])
    odds = random.normal(-2, 0.5, (16, 6, 3))
    is_present = random.random((16, 3)) < share_present
    odds[:, 0][is_present] += 8
    odds = scale * odds + shift
    thresholds = fit_thresholds((boxes, scene) for scene in odds)
    assert ((odds.max(axis=1) >= thresholds.confirm) == is_present).all()
    assert thresholds.reject < thresholds.confirm


def test_sizes_are_learned_for_each_picture_size_despite_boxes_around_heads():
    typical = {1024: 150, 2048: 160, 4096: 500}
    shares = [0.4, 0.4, *np.linspace(0.9, 1.1, 10)]
    law = SizeLaw.fit(
        [
            (np.array([side, side]), size * share)
            for side, size in typical.items()
            for share in shares
        ]
    )
    for side, size in typical.items():
        assert law.typical(side, side) == pytest.approx(size, rel=0.1)


def test_a_sprite_is_cut_free_of_a_plain_backdrop_too(tmp_path):
    ring = np.zeros((100, 200, 4), np.uint8)
    cv2.circle(ring, (60, 50), 30, (255, 255, 255, 255), cv2.FILLED)
    cv2.circle(ring, (60, 50), 30, (200, 0, 0, 255), 6)
    Image.fromarray(ring).save(tmp_path / "clear.png")
    Image.fromarray(np.where(ring[..., 3:], ring, 255)[..., :3]).save(tmp_path / "white.png")
    (tmp_path / "broken.png").write_text("no picture")

    clear, white = cut_sprites((picture, 0) for picture in pictures_in(tmp_path))

    assert (clear.pixels == white.pixels).all()
    assert clear.pixels[..., 3].mean() / 255 == pytest.approx(np.pi / 4, abs=0.03)
