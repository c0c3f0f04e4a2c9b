"""The baseline: the editorial's forward passes alone, in plain fp32 transformers."""

import time
from collections.abc import Callable
from typing import NamedTuple

import torch

from hideseek.models.pretrained import load_pretrained, load_tokenizer
from hideseek.models.specs import find_model
from hideseek.search.cast import AGENTS, read_cast
from hideseek.search.prompts import detector_texts

CROPS_A_SCENE = 40


class Passes(NamedTuple):
    """Seconds for one of each."""

    tile: float
    crop: float

    def for_scenes(self, sides: list[int]) -> float:
        tiles = sum(1 if side <= 1024 else 9 for side in sides)
        return tiles * self.tile + len(sides) * CROPS_A_SCENE * self.crop


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The fastest run, so that neither warming up nor a busy moment counts."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@torch.inference_mode()
def time_plain_passes(detector_name: str, classifier_name: str, cores: int) -> Passes:
    """On noise: a transformer takes as long whatever the picture shows."""
    torch.set_num_threads(cores)
    spec = find_model(detector_name, "detector")
    detector, (tokenizer, _) = load_pretrained(spec), load_tokenizer(spec)
    classifier = load_pretrained(find_model(classifier_name, "classifier"))
    texts = detector_texts(read_cast(AGENTS))
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=16, return_tensors="pt")
    tile = torch.randn(1, 3, detector.side, detector.side)
    crops = torch.randn(8, 3, classifier.side, classifier.side)
    return Passes(
        tile=seconds(lambda: detector.model(pixel_values=tile, **tokens), repeats=3),
        crop=seconds(lambda: classifier.model.get_image_features(crops), repeats=3) / len(crops),
    )
