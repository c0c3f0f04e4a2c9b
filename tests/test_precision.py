"""The decision alone, with made-up models. test_pretrained.py makes it with real ones."""

from types import SimpleNamespace

import numpy as np
import pytest

from hideseek.io.pictures import Picture, UnreadableError
from hideseek.search.precision import Precisions, choose_precisions

FULL = Precisions("fp32", "fp32")
PICTURES = [Picture(None, str(number), None) for number in range(12)]
# The first five hold one animal each, of five species. The others hold nothing.
BOXES = np.array([[100.0 * i, 0, 100 * i + 50, 50] for i in range(40)])


def choose(boxes=lambda _, __: BOXES, chances=lambda _, right: right, device="cpu"):
    """The verdict, and how many crops were classified in fp32. The arguments spoil a model."""
    fp32_crops = []

    def searcher(used):
        def embed(_, found):
            fp32_crops.extend(found if used.classifier == "fp32" else [])
            return chances(used, 0.9 * (found[:, :1] == BOXES[:5, 0]))

        def propose(picture):
            return {"boxes": boxes(used, int(picture.file))}

        def look_at(picture):
            return propose(picture) | {"embeddings": embed(picture, propose(picture)["boxes"])}

        return SimpleNamespace(
            propose=propose, embed=embed, look_at=look_at, box_count=40, log_passes=list
        )

    return choose_precisions(searcher, np.asarray, PICTURES, device), len(fp32_crops)


@pytest.mark.parametrize(
    ("lost", "detector", "confirmed"),
    [(0, "int8", 15), (1, "int8", 15), (2, "int8", 30), (3, "fp32", 30)],
)
def test_int8_must_find_about_95_percent(lost, detector, confirmed):
    verdict, _ = choose(lambda used, number: BOXES[used.detector == "int8" and number < lost :])
    assert (verdict.precisions, verdict.confirmed) == (Precisions(detector, "int8"), confirmed)


def test_fp32_classifies_few_of_the_crops():
    verdict, crops = choose()
    assert crops <= 10 * verdict.pictures


@pytest.mark.parametrize(("device", "low"), [("cpu", "int8"), ("cuda", "fp16")])
def test_an_unfaithful_classifier_stays_in_fp32(device, low):
    def confuses(used, right):
        return np.roll(right, used.classifier == low, axis=1)

    assert choose(chances=confuses, device=device)[0].precisions == (low, "fp32", device)


def test_without_confirmed_animals_nothing_speaks_for_int8():
    assert choose(chances=lambda _, right: 0.7 * right)[0].precisions == FULL


def test_unreadable_pictures_are_passed_over():
    def boxes(_, number):
        if number == 0:
            raise UnreadableError("unreadable")
        return BOXES

    assert choose(boxes)[0].precisions == Precisions("int8", "int8")
