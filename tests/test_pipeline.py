"""The shared search, called from Python with tiny models."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hideseek.io.pictures import Picture, PictureInMemory
from hideseek.io.sources import Source
from hideseek.models.preparing import prepare_model
from hideseek.models.runtime import Classifier, Detector
from hideseek.search.cast import Cast
from hideseek.search.detections import Detections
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
    plain = models.pipeline().run(picture(0))
    assert plain.scores.shape == (4, 2)
    assert (plain.boxes <= [300, 200, 300, 200]).all()
    for _ in range(2):
        cached = models.pipeline(tmp_path).run(picture(0))
        np.testing.assert_equal(cached.to_arrays(), plain.to_arrays())
    assert (models.detector.passes, models.classifier.passes) == (2, 8)


def test_any_proposer_can_join_the_detector(models):
    class Corner:
        def propose(self, _):
            return Detections.proposed("corner", (300, 200), np.array([[0, 0, 9, 9]]), np.ones(1))

    usual = models.pipeline()
    found = replace(usual, proposers=[Corner(), *usual.proposers]).run(picture(0), count=2)
    assert found.origins.tolist() == ["corner", "detector", "detector"]
    assert found.scores[1:] == pytest.approx(usual.run(picture(0)).scores[:2])


@given(st.integers(0, 20), st.integers(0, 20))
def test_detections_that_are_split_and_merged_are_the_same(count, split):
    random = np.random.default_rng(count)
    columns = random.random((count, 4)), random.random(count), random.random((count, 3))
    whole = Detections.proposed("any", (9, 9), *columns)
    merged = Detections.merge([whole[:split], whole[split:]])
    np.testing.assert_equal(merged.to_arrays(), whole.to_arrays())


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
