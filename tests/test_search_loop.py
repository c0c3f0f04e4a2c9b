"""The shared search, called from Python with tiny models."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from hideseek.io.pictures import PictureInMemory
from hideseek.models.runtime import load_classifier, load_detector
from hideseek.search.cast import Cast
from hideseek.search.detections import Detections
from hideseek.search.loop import Policy, search
from hideseek.search.prompts import Prompts, detector_texts
from hideseek.search.zero_shot import ZeroShotModels, load_scorer

CAST = Cast(characters={"Rex": {"kind": "a dog", "wears": "a hat"}, "Tom": {"kind": "a cat"}})


def picture(seed):
    blocks = np.random.default_rng(seed).integers(256, size=(8, 12, 3), dtype=np.uint8)
    return PictureInMemory(cv2.resize(blocks, (300, 200)))


@pytest.fixture
def models(tiny_model, tmp_path):
    detector = load_detector(tiny_model("owlvit"), precision="fp32")
    classifier = load_classifier(tiny_model("clip"), precision="fp32")
    scorer = load_scorer(
        classifier, {"cast": dict(CAST), "prompt": "{}", "distractors": ["a tree"]}
    )
    queries = Prompts.of(detector_texts(CAST), detector.encode)
    return ZeroShotModels(detector, classifier, queries, scorer, 4, tmp_path)


def test_the_cache_changes_nothing_but_the_work(models):
    stages = [models.proposer().propose]
    first, again = (search(picture(0), stages, models.embedder(), Policy()) for _ in "12")
    assert first.is_classified.tolist() == [True] * 4
    np.testing.assert_equal(again.to_arrays(), first.to_arrays())
    assert (models.detector.passes, models.classifier.passes) == (1, 4)


def test_a_policy_chooses_the_crops_and_skips_the_later_stages():
    class UntilFound(Policy):
        def next(self, found):
            return [] if self.is_done(found) else super().next(found)[:1]

        def is_done(self, found):
            return (found.embeddings == 3).any()

    def stage(name, *lefts):
        boxes = np.array([[left, 0, 9, 9] for left in lefts], float)
        return lambda _: Detections.proposed(name, (9, 9), boxes, np.zeros(len(boxes)))

    stages = [stage("a", 1), stage("b", 2, 3, 4), stage("c", 5)]
    found = search(None, stages, SimpleNamespace(embed=lambda _, boxes: boxes[:, :1]), UntilFound())
    assert found.origins.tolist() == list("abbb")
    assert found.is_classified.tolist() == [True, True, True, False]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_box_whose_embedding_is_not_finite_is_embedded_once(value):
    answers = [np.full((1, 3), value)]
    embedder = SimpleNamespace(embed=lambda *_: answers.pop())
    proposal = Detections.proposed("a", (9, 9), np.ones((1, 4)), np.ones(1))
    assert search(None, [lambda _: proposal], embedder, Policy()).embeddings.tolist() == [[0, 0, 0]]


def test_merging_marks_what_a_part_lacks_as_missing():
    box = (9, 9), np.ones((1, 4)), np.ones(1)
    first = Detections.proposed("a", *box, logits=np.ones((1, 2))).with_embeddings(
        [0], np.ones((1, 3))
    )
    second = Detections.proposed("b", *box, is_cut=np.ones(1, bool))
    merged = Detections.from_arrays(Detections.merge([first, second]).to_arrays())
    np.testing.assert_equal(
        merged.data, {"logits": [[1, 1], [np.nan] * 2], "is_cut": [False, True]}
    )
    assert merged.is_classified.tolist() == [True, False]
