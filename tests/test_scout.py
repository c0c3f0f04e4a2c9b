"""The scout's parts. test_spyc_best.py takes a whole scout through the workflow."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, smooth_l1_loss

from hideseek.scout import head
from hideseek.scout.calibration import CONFIRMED, Calibration
from hideseek.scout.detector import MAX_SCANNED_SIDE, MIN_SCANNED_SIZE, SizePrior
from hideseek.scout.examples import GRIDS, paste_all
from hideseek.search import geometry
from hideseek.search.cutouts import Cutout, cut_figure, paste
from hideseek.search.detections import Detections
from hideseek.search.prompts import CastScorer, Prompts

SEEDS = st.integers(0, 1000)


def squares(side, sizes):
    boxes = np.array([[0, 0, size, size] for size in sizes], float)
    return Detections.proposed("test", (side, side), boxes, np.zeros(len(boxes)))


@given(st.floats(0.1, 20), st.floats(-20, 20), st.floats(-5, 5), st.floats(0.3, 1))
def test_calibration_undoes_a_classifiers_scale_shift_and_bias(scale, shift, bias, share_present):
    random = np.random.default_rng(0)
    # An axis for each of three characters, 30 for other nouns, and a constant.
    crops = np.dstack([random.normal(0, 0.3, (16, 8, 3)), np.full((16, 8, 30), range(-15, 15)) / 9])
    crops = np.dstack([crops, np.ones((16, 8))])
    is_present = random.random((16, 3)) < share_present
    crops[:, range(3), range(3)] += 5 * is_present
    texts = np.eye(33, 34)
    texts[:, -1] += shift + bias * np.eye(33)[0]
    prompts = Prompts(list("abcABC"), scale * texts[[0, 1, 2] * 2])
    scorer = CastScorer(prompts, {name: prompts.only([name]) for name in "abc"})
    boxes = np.array([[20.0 * place, 0, 20 * place + 10, 10] for place in range(8)])
    found = Detections.proposed("test", (200, 10), boxes, np.zeros(8))

    scenes = [found.with_embeddings(slice(None), own) for own in crops]
    calibration = Calibration.fit(scorer, scale * texts[3:], scenes)

    best = np.array([calibration.scores(own).max(axis=0) for own in crops])
    assert ((best >= CONFIRMED) == is_present).all()


@given(st.sampled_from([256, 1024, 4096, 9000]), st.floats(0.03, 0.1), st.floats(1, 6))
def test_every_figure_has_a_level_of_the_pyramid_that_suits_it(side, smallest, ratio):
    sizes = side * smallest * np.geomspace(1, ratio, 30)
    scales = SizePrior.fit([squares(side, sizes)]).pyramid(np.array([side, side]), zoom=1)
    misfit = np.abs(np.log2(np.outer(sizes, scales) / MIN_SCANNED_SIZE) - 0.5).min(axis=1)
    assert misfit.max() < 0.75
    assert scales[0] * side <= MAX_SCANNED_SIDE


def test_sizes_are_learned_for_each_picture_size():
    typical = {1024: 150, 2048: 200, 4096: 267}
    prior = SizePrior.fit([squares(side, [size] * 30) for side, size in typical.items()])
    for side, size in typical.items():
        assert prior.size_range(side) == pytest.approx([size, size], rel=0.03)


@given(SEEDS)
def test_a_box_is_decoded_as_it_was_encoded(seed):
    random = np.random.default_rng(seed)
    windows = random.uniform(0, 500, (5, 2))
    centres, halves = windows + random.uniform(-40, 40, (5, 2)), random.uniform(15, 60, (5, 2))
    boxes = np.hstack([centres - halves, centres + halves])
    assert head.decode_boxes(head.encode_boxes(boxes, windows), windows) == pytest.approx(boxes)


def test_the_head_computes_on_a_grid_what_it_does_on_windows():
    weights = head.random_head(channels=6, characters=3)
    cells = np.random.default_rng(0).normal(size=(4, 7, 6)).astype(np.float32)
    expected = head.run_on_windows(weights, head.windows_of(cells))
    assert head.run_on_grid(weights, cells) == pytest.approx(expected, abs=1e-5)


def test_the_heads_gradients_are_those_of_torch():
    random, weights = np.random.default_rng(0), head.random_head(channels=6, characters=3)
    labels = np.array([0, 2, head.BACKGROUND, head.MINED, head.UNLABELLED])
    boxes = np.where(
        np.isin(labels, [0, 2, head.UNLABELLED])[:, None], random.random((5, 4)), np.nan
    )
    batch = head.Examples(random.normal(size=(5, 25 * 6)).astype(np.float32), labels, boxes)
    kept = np.float32(1.25) * (random.random((5, 25, 1)) > 0.2)

    tensors = {name: torch.tensor(values, requires_grad=True) for name, values in weights.items()}

    def layer(name, values):
        return values @ tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    cells = layer("cell", torch.tensor(batch.windows).reshape(5, 25, 6)).relu() * torch.tensor(kept)
    logits, predicted = layer("output", layer("window", cells.flatten(1)).relu()).split(4, dim=1)
    losses = cross_entropy(
        logits[:4], torch.tensor([1, 3, 0, 0]), reduction="none", label_smoothing=0.01
    )
    mined = losses[3] * logits[3].detach().softmax(dim=0)[0] ** head.MINED_EXPONENT
    known = [0, 1, 4]
    box_loss = smooth_l1_loss(
        predicted[known], torch.tensor(boxes[known]).float(), reduction="sum", beta=0.2
    )
    ((losses[:3].sum() + mined) / 4 + head.BOX_WEIGHT * box_loss / 5).backward()

    for name, gradient in head.gradients(weights, batch, kept).items():
        np.testing.assert_allclose(gradient, tensors[name].grad, atol=1e-5)


@given(SEEDS, st.sampled_from(GRIDS))
def test_a_pasted_figure_lies_in_its_box(seed, grid):
    white = Cutout(np.full((80, 50, 4), 255, np.uint8), np.array([0, 0, 50, 80]), 0)
    black = np.zeros((100, 100, 3), np.uint8)
    canvas, [box] = paste_all([white], black, grid, np.random.default_rng(seed))
    left, top, width, height = cv2.boundingRect((canvas.max(axis=2) > 20).astype(np.uint8))
    assert geometry.iou(box, np.array([[left, top, left + width, top + height]]))[0] > 0.55


@given(SEEDS)
def test_pasting_keeps_fine_detail(seed):
    stripes = np.full((60, 60, 4), 255, np.uint8)
    stripes[..., :3] = (64 + 128 * (np.arange(60) // 2 % 2))[:, None]
    canvas, sprite = np.zeros((200, 200, 3), np.uint8), Cutout(stripes, np.array([0, 0, 60, 60]))
    paste(canvas, sprite, np.array([100, 100]), 60, np.random.default_rng(seed))
    middle = canvas[85:115, 85:115, 0]
    assert middle.std() / middle.mean() > 0.44  # The stripes' own is 0.5.


def test_a_sprite_is_cut_free_of_a_plain_backdrop_too():
    ring = np.zeros((100, 200, 4), np.uint8)
    cv2.circle(ring, (60, 50), 30, (255, 255, 255, 255), cv2.FILLED)
    cv2.circle(ring, (60, 50), 30, (200, 0, 0, 255), 6)
    on_white = np.where(ring[..., 3:], ring, 255)[..., :3]

    clear = cut_figure(on_white, ring[..., 3])

    assert (clear == cut_figure(on_white, np.full((100, 200), 255, np.uint8))).all()
    assert clear[..., 3].mean() / 255 == pytest.approx(np.pi / 4, abs=0.03)
