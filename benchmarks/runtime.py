"""Time the search beside plain fp32 transformers, on the very same tiles and crops.

Ours is timed whole: reading, decoding, resizing, merging and caching. Of transformers only the
forward passes count. Both get all the cores given; loading the models is left out of both.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import yaml

from hideseek.cast import AGENTS, read_cast
from hideseek.cli import workflow_folder
from hideseek.config import validate_config
from hideseek.names import PICTURE_ENDINGS
from hideseek.pictures import Picture, content_digests
from hideseek.sources import Source
from hideseek.vision.converting import convert
from hideseek.vision.pretrained import Pretrained, load_pretrained
from hideseek.vision.prompts import Prompts, detector_texts
from hideseek.vision.runtime import Classifier, Detector, fit_square
from hideseek.vision.search import Search


def time_plain(
    detector: Pretrained, classifier: Pretrained, queries: list[str], search: Search, one: Picture
) -> float:
    with (
        patch.object(search.detector, "detect", wraps=search.detector.detect) as tiles,
        patch.object(search.classifier, "embed", wraps=search.classifier.embed) as crops,
    ):
        search.look_at(one)

    def prepared(model: Pretrained, pixels: np.ndarray) -> torch.Tensor:
        return model.normalise(torch.from_numpy(fit_square(pixels, model.side, model.family.fit)))

    tile_inputs = [prepared(detector, call.args[0]) for call in tiles.call_args_list]
    crop_inputs = torch.cat([prepared(classifier, call.args[0]) for call in crops.call_args_list])
    tokens = detector.tokenizer(queries, padding=True, return_tensors="pt")
    started = time.perf_counter()
    for tile in tile_inputs:
        detector.model(pixel_values=tile, **tokens)
    for batch in crop_inputs.split(8):
        classifier.model.get_image_features(batch)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", help="a folder of scenes")
    parser.add_argument("--scenes", type=int, default=8)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--models", default="owlvit-siglip")
    parser.add_argument("--precision", default="int8", choices=["int8", "fp32"])
    options = parser.parse_args()
    torch.set_num_threads(options.cores)

    defaults = yaml.safe_load((workflow_folder() / "config.yaml").read_bytes())
    settings = validate_config(defaults | {"models": options.models})
    roles = ("detector", "classifier")
    detector_card, classifier_card = (
        convert(load_pretrained(settings.model_for(role), role)) for role in roles
    )
    detector, classifier = (load_pretrained(settings.model_for(role), role) for role in roles)
    texts = detector_texts(read_cast(AGENTS))
    queries = Prompts(texts, detector.embed_texts(texts))
    # One thread for each picture, and as many pictures at a time as cores: so the shards run.
    runtimes = (
        Detector(detector_card, options.precision, threads=1),
        Classifier(classifier_card, options.precision, threads=1),
    )

    source = Source(options.pictures, "pictures")
    files = source.names(PICTURE_ENDINGS)[: options.scenes]
    with tempfile.TemporaryDirectory() as scratch:
        digests = content_digests(source, files, Path(scratch)).items()
        search = Search(*runtimes, queries, settings.boxes, Path(scratch, "recorded"))
        plain = sum(
            time_plain(detector, classifier, texts, search, Picture(source, *picture))
            for picture in digests
        )
        search = Search(*runtimes, queries, settings.boxes, Path(scratch, "timed"))

        def time_ours(picture: tuple[str, str | None]) -> float:
            started = time.perf_counter()
            search.look_at(Picture(source, *picture))
            return time.perf_counter() - started

        with ThreadPoolExecutor(options.cores) as pool:
            ours = sum(pool.map(time_ours, digests)) / options.cores
    print(f"plain fp32 transformers: {plain / len(files):.2f} s a scene")
    print(f"hideseek in {options.precision}: {ours / len(files):.2f} s a scene")
    print(f"{plain / ours:.1f} times as fast, on {len(files)} scenes and {options.cores} cores")


if __name__ == "__main__":
    main()
