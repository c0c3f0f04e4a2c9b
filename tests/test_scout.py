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

from hideseek.pictures import Picture, content_digests
from hideseek.scout.confirming import fit_thresholds
from hideseek.scout.exporting import convert_backbone
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import BY_CLOSER_LOOK, BY_SCOUT, MISSED
from hideseek.scout.report import scout_report
from hideseek.scout.schooling import HELD_OUT, SEARCHED, learn, put_to_the_test
from hideseek.scout.sightings import sightings
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.sprites import cut_sprites
from hideseek.sources import Source
from hideseek.vision import geometry
from hideseek.vision.cards import ModelCard
from hideseek.vision.precision import Precisions
from hideseek.vision.prompts import Prompts
from hideseek.vision.runtime import Classifier, Detector
from hideseek.vision.toolkit import Toolkit

COLOURS = {"red": (230, 20, 20), "blue": (20, 20, 230)}
SIDE, SIZE, SCENES = 400, 40, 44


def detect_by_colour(self, pixels, _):
    self.passes += 1
    boxes = [(left, 0, left + SIZE, SIZE) for left in range(0, 4 * SIZE, SIZE)]
    for colour in COLOURS.values():
        left, top, width, height = cv2.boundingRect(cv2.inRange(pixels, colour, colour))
        boxes.append((left, top, left + width, top + height))
    return np.array(boxes, float), np.linspace(0.1, 0.9, len(boxes))


def embed_by_colour(_, pixels):
    return np.array([*((pixels == colour).all(axis=2).mean() for colour in COLOURS.values()), 1])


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

    card = ModelCard(name="", key="colours", folder=folder, precisions=[])
    plain = [[25, 0, -5], [0, 25, -5]]
    prompts = Prompts(list("rbRB?"), np.array([*plain, *plain, [0, 0, 0]]))
    garments = {name: prompts.only([name[0]]) for name in COLOURS}
    toolkit = Toolkit(card, card, prompts, prompts, garments, 6, folder / "cache", threads=1)
    finder = Finder(toolkit, Precisions("fp32", "fp32"), convert_backbone(tiny_model("resnet")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Detector, "detect", detect_by_colour)
        patch.setattr(Classifier, "embed", embed_by_colour)
        pictures = pictures_in(folder)
        yield finder, learn(finder, pictures[:40], sprites=[]), pictures, centres


def test_a_good_scout_is_trusted_and_spares_the_detector(world):
    finder, lesson, pictures, centres = world
    assert lesson.is_trusted
    assert lesson.sizes.typical(SIDE, SIDE) == pytest.approx(SIZE)
    report = scout_report(lesson, list(COLOURS)).set_index("measure")
    assert report.loc[["red, scout alone", "512 px, scout alone"], "count"].tolist() == [16, 32]

    tiles = finder.teachers.detector.passes
    for picture, expected in zip(pictures[40:43], centres[40:], strict=False):
        seen = sightings(finder.look_at(picture, lesson, [0, 1]), lesson, finder.toolkit)
        boxes = seen.groupby("character", sort=False).first()[geometry.BOX].to_numpy()
        assert np.abs(geometry.centres(boxes) - expected).max() < SIZE / 3
    assert finder.teachers.detector.passes == tiles


def test_only_a_likely_agent_that_is_not_confirmed_gets_a_closer_look(world):
    finder, lesson, pictures, _ = world
    tiles = finder.teachers.detector.passes
    finder.look_at(pictures[-1], lesson, likely=[0])
    assert finder.teachers.detector.passes == tiles
    finder.look_at(pictures[-1], lesson, likely=[0, 1])
    assert finder.teachers.detector.passes == tiles + 1


def test_an_undressed_twin_does_not_prevent_a_closer_look(world, monkeypatch):
    finder, lesson, pictures, _ = world
    monkeypatch.setattr(Toolkit, "worn", lambda *_: np.array([-2.0, 1.0]))
    tiles = finder.teachers.detector.passes
    finder.look_at(pictures[36], lesson, likely=[0])
    assert finder.teachers.detector.passes == tiles + 1


def test_a_bad_scout_is_rejected_and_the_detector_searches_every_scene(world):
    finder, lesson, pictures, _ = world
    contrary = {name: -lesson.head[name] for name in ("output.weight", "output.bias")}
    bad = replace(lesson, head=lesson.head | contrary)
    bad = put_to_the_test(finder, bad, pictures[SEARCHED : SEARCHED + HELD_OUT])
    assert len(bad.trials) == 2 * HELD_OUT
    assert not bad.is_trusted

    tiles = finder.teachers.detector.passes
    finder.look_at(pictures[35], bad, likely=[])
    assert finder.teachers.detector.passes == tiles + 1


@pytest.mark.parametrize(
    ("by_scout", "by_closer_look", "missed", "is_trusted"),
    [(30, 8, 2, True), (37, 0, 3, False), (20, 20, 0, False), (10, 0, 0, False)],
)
def test_what_earns_trust(world, by_scout, by_closer_look, missed, is_trusted):
    outcomes = [BY_SCOUT] * by_scout + [BY_CLOSER_LOOK] * by_closer_look + [MISSED] * missed
    trials = np.array([(0, 1024, outcome) for outcome in outcomes])
    assert replace(world[1], trials=trials).is_trusted == is_trusted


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
    pictures = [np.array([side, side]) for side in typical for _ in shares]
    law = SizeLaw.fit(pictures, [size * share for size in typical.values() for share in shares])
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
