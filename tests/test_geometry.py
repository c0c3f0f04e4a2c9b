import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hideseek.io.parallel import threads_per_shard
from hideseek.search import geometry

sides = st.integers(1, 5000)
seeds = st.integers(0, 10**6)


def random_boxes(seed, width, height):
    corners = np.random.default_rng(seed).uniform(0, [width, height], (30, 2, 2))
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


@pytest.mark.parametrize(("side", "tiles"), [(500, 1), (1024, 1), (1025, 4), (2048, 9)])
def test_the_editorials_number_of_tiles(side, tiles):
    assert len(geometry.tile_boxes(side, side, 1024, 256)) == tiles


@given(sides, sides, seeds)
def test_anything_smaller_than_the_overlap_lies_whole_in_a_tile(width, height, seed):
    tiles = geometry.tile_boxes(width, height, 1024, 256)
    assert (tiles == geometry.clip(tiles, width, height)).all()
    assert geometry.sizes(tiles).max() <= 1024
    for corner in random_boxes(seed, width, height)[:, :2]:
        far_corner = np.minimum(corner + 255, [width, height])
        assert (geometry.contains(tiles, corner) & geometry.contains(tiles, far_corner)).any()


@given(sides, sides, seeds)
def test_crops_hold_their_box_inside_the_picture_and_are_square_if_they_can_be(width, height, seed):
    boxes = random_boxes(seed, width, height)
    crops = geometry.crop_boxes(boxes, 0.15, width, height)
    assert (crops == geometry.clip(crops, width, height)).all()
    assert (crops[:, :2] <= boxes[:, :2] + 0.5).all()
    assert (crops[:, 2:] >= boxes[:, 2:] - 0.5).all()
    for crop_width, crop_height in geometry.sizes(crops):
        assert min(crop_width, crop_height) >= 1
        assert crop_width in (crop_height, width) or crop_height == height


def test_overlap_is_intersection_over_union():
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 6, 6]])
    assert geometry.iou(others[0], others) == pytest.approx([1, 1 / 3, 0])
    assert geometry.ios(others[:, None], others)[0] == pytest.approx([1, 1 / 2, 0])


@given(seeds)
def test_suppression_drops_exactly_the_boxes_that_a_better_kept_one_repeats(seed):
    boxes, scores = random_boxes(seed, 100, 100), np.random.default_rng(seed).random(30)
    kept = geometry.nms(boxes, scores, max_iou=0.3, keep=30)
    for position, box in enumerate(boxes):
        better = kept[scores[kept] > scores[position]]
        assert (position in kept) == (geometry.iou(box, boxes[better]) <= 0.3).all()
    assert (geometry.nms(boxes, scores, max_iou=0.3, keep=3) == kept[:3]).all()


@pytest.mark.parametrize(("cores", "threads"), [(1, 1), (2, 1), (6, 1), (8, 2), (16, 4), (200, 8)])
def test_shards_share_the_cores(cores, threads):
    assert threads_per_shard(cores, shards=12) == threads
