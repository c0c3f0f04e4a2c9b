"""The shared search, called from Python with tiny models."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from hideseek.io.pictures import Picture, PictureInMemory
from hideseek.io.sources import Source
from hideseek.models.preparing import prepare_model
from hideseek.models.runtime import Classifier, Detector
from hideseek.search.cast import Cast
from hideseek.search.detections import Detections
from hideseek.search.loop import Policy, search
from hideseek.search.precision import choose_precisions
from hideseek.search.prompts import CastScorer, classifier_texts, detector_texts
from hideseek.search.zero_shot import ZeroShotModels

CAST = Cast(characters={"Rex": {"kind": "a dog", "wears": "a hat"}, "Tom": {"kind": "a cat"}})


def picture(seed):
    blocks = np.random.default_rng(seed).integers(256, size=(8, 12, 3), dtype=np.uint8)
    return PictureInMemory(cv2.resize(blocks, (300, 200)))


@pytest.fixture
def models(tiny_model):
    texts = classifier_texts(CAST, "{}", ["a tree"])
    detector, queries = prepare_model(
        tiny_model("owlvit"), "detector", detector_texts(CAST), "tiny"
    )
    classifier, prompts = prepare_model(tiny_model("clip"), "classifier", texts, "tiny")
    runtimes = Detector(detector, "fp32", 1), Classifier(classifier, "fp32", 1)
    return ZeroShotModels(*runtimes, queries, CastScorer.of(CAST, "{}", ["a tree"], prompts), 4)


def test_the_cache_changes_nothing_but_the_work(models, tmp_path):
    stages = [models.proposer(tmp_path).propose]
    first, again = (search(picture(0), stages, models.embedder(tmp_path), Policy()) for _ in "12")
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


def test_int8_is_taken_only_for_the_models_that_it_suits(models, tmp_path, monkeypatch):
    unreadable = Picture(Source(str(tmp_path), "data"), "gone.png", None)
    pictures = [unreadable, picture(0), picture(1)]
    assert choose_precisions(models, pictures, "cpu", tmp_path / "a")[:2] == ("int8", "int8")
    assert choose_precisions(models, [unreadable], "cpu", tmp_path / "a")[:2] == ("fp32", "fp32")

    faithful = Classifier.embed

    def confused(self, crops):
        return np.roll(faithful(self, crops), self.precision == "int8", axis=0)

    monkeypatch.setattr(Classifier, "embed", confused)
    assert choose_precisions(models, pictures, "cpu", tmp_path / "b")[:2] == ("int8", "fp32")
