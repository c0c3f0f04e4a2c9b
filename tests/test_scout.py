"""The scout's parts. test_spyc_best.py takes a whole scout through the workflow."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hideseek.models.prompts import Prompts
from hideseek.scout import head, training
from hideseek.scout.augmentation import CANVAS_SIDE, paste_all
from hideseek.scout.backbone import windows_of
from hideseek.scout.calibration import CONFIRMED, Calibration
from hideseek.scout.sizes import MAX_SCANNED_SIDE, MIN_SCANNED_SIZE, SizeLaw
from hideseek.search import geometry
from hideseek.search.cutouts import Cutout, cut_figure
from hideseek.search.detections import Detections
from hideseek.search.prompts import CastScorer

SEEDS = st.integers(0, 1000)


def squares(side, sizes):
    boxes = np.array([[0, 0, size, size] for size in sizes], float)
    return Detections.proposed("test", (side, side), boxes, np.zeros(len(boxes)))


@given(st.floats(0.1, 20), st.floats(-20, 20), st.floats(-5, 5), st.floats(0.3, 1))
def test_calibration_undoes_a_classifiers_scale_shift_and_bias(scale, shift, bias, share_present):
    random = np.random.default_rng(0)
    # Three characters, plain and dressed, and then a distractor that fits all other crops.
    crops = np.dstack([random.normal(0, 0.3, (16, 8, 3)), np.ones((16, 8))])
    is_present = random.random((16, 3)) < share_present
    crops[:, range(3), range(3)] += 5 * is_present
    weights = np.vstack([np.eye(3, 4), np.eye(3, 4), [-0.5, -0.5, -0.5, 2]])
    weights[:, -1] += shift + bias * np.array([1, 0, 0, 1, 0, 0, 0])
    prompts = Prompts(list("abcABC?"), scale * weights)
    scorer = CastScorer(prompts, {name: prompts.only([name]) for name in "abc"})
    boxes = np.array([[20.0 * place, 0, 20 * place + 10, 10] for place in range(8)])
    found = vars(Detections.proposed("test", (200, 10), boxes, np.zeros(8)))

    calibration = Calibration.fit(
        scorer, [Detections(**found | {"embeddings": one}) for one in crops]
    )

    best = np.array([calibration.scores(scorer, one).max(axis=0) for one in crops])
    assert ((best >= CONFIRMED) == is_present).all()


@given(st.sampled_from([256, 1024, 4096, 9000]), st.floats(0.03, 0.1), st.floats(1, 6))
def test_every_figure_has_a_level_of_the_pyramid_that_suits_it(side, smallest, ratio):
    sizes = side * smallest * np.geomspace(1, ratio, 30)
    scales = SizeLaw.fit([squares(side, sizes)]).pyramid(np.array([side, side]), zoom=1)
    misfit = np.abs(np.log2(np.outer(sizes, scales) / MIN_SCANNED_SIZE) - 0.5).min(axis=1)
    assert misfit.max() < 0.75
    assert scales[0] * side <= MAX_SCANNED_SIDE


def test_sizes_are_learned_for_each_picture_size():
    typical = {1024: 150, 2048: 200, 4096: 267}
    law = SizeLaw.fit([squares(side, [size] * 30) for side, size in typical.items()])
    for side, size in typical.items():
        assert law.size_range(side) == pytest.approx([size, size], rel=0.03)


@given(SEEDS)
def test_a_box_is_decoded_as_it_was_encoded(seed):
    random = np.random.default_rng(seed)
    windows = random.uniform(0, 500, (5, 2))
    centres, halves = windows + random.uniform(-40, 40, (5, 2)), random.uniform(15, 60, (5, 2))
    boxes = np.hstack([centres - halves, centres + halves])
    assert head.decode_boxes(head.encode_boxes(boxes, windows), windows) == pytest.approx(boxes)


def test_the_head_computes_on_a_grid_what_it_was_trained_to_on_windows(monkeypatch):
    monkeypatch.setattr(training, "DROPOUT", 0)
    torch.manual_seed(0)
    trained = training.Head(channels=6, characters=3)
    weights = {name: values.numpy() for name, values in trained.state_dict().items()}
    cells = np.random.default_rng(0).normal(size=(4, 7, 6)).astype(np.float32)
    expected = trained(torch.tensor(windows_of(cells).reshape(28, -1))).detach().numpy()
    assert head.run_on_grid(weights, cells).reshape(28, -1) == pytest.approx(expected, abs=1e-5)


@given(SEEDS)
def test_a_pasted_figure_lies_in_its_box(seed):
    white = Cutout(np.full((80, 50, 4), 255, np.uint8), np.array([0, 0, 50, 80]), 0)
    black = np.zeros((100, 100, 3), np.uint8)
    canvas, [box] = paste_all([white], black, np.random.default_rng(seed))
    left, top, width, height = cv2.boundingRect((canvas.max(axis=2) > 20).astype(np.uint8))
    assert canvas.shape[:2] == (CANVAS_SIDE, CANVAS_SIDE)
    assert geometry.iou(box, np.array([[left, top, left + width, top + height]]))[0] > 0.55


def test_a_sprite_is_cut_free_of_a_plain_backdrop_too():
    ring = np.zeros((100, 200, 4), np.uint8)
    cv2.circle(ring, (60, 50), 30, (255, 255, 255, 255), cv2.FILLED)
    cv2.circle(ring, (60, 50), 30, (200, 0, 0, 255), 6)
    on_white = np.where(ring[..., 3:], ring, 255)[..., :3]

    clear = cut_figure(on_white, ring[..., 3])

    assert (clear == cut_figure(on_white, np.full((100, 200), 255, np.uint8))).all()
    assert clear[..., 3].mean() / 255 == pytest.approx(np.pi / 4, abs=0.03)
