"""Project a `make bench` run onto OWLv2 + CLIP, from full-size models with random weights.

It times one tile and one crop of both model pairs, and reprices the passes that the run counted.
That assumes the real weights would need as many passes. With --device cuda it times the GPU path,
and a run to project must be a GPU's too.
"""

import argparse
import os
import re
import string
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
import transformers as hf
from baseline import Passes, seconds, time_plain_passes

from hideseek.config import MODEL_PAIRS
from hideseek.models.runtime import load_classifier, load_detector
from hideseek.models.specs import Device, Precision
from hideseek.pages.report.stages import read_usages


def save_random_pair(folder: Path) -> tuple[str, str]:
    torch.manual_seed(0)
    pieces = ["!", *string.ascii_lowercase, "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = hf.CLIPTokenizer(vocab=vocabulary, merges=[], pad_token="!")
    owl = hf.Owlv2Config(vision_config={"image_size": 960, "patch_size": 16})
    clip = hf.CLIPConfig(vision_config={"patch_size": 16})
    for part in (hf.Owlv2ForObjectDetection(owl), hf.Owlv2ImageProcessorPil(), tokenizer):
        part.save_pretrained(folder / "owlv2")
    for part in (hf.CLIPModel(clip), hf.CLIPImageProcessorPil(), tokenizer):
        part.save_pretrained(folder / "clip")
    return str(folder / "owlv2"), str(folder / "clip")


def time_our_passes(names: tuple[str, ...], cores: int, device: Device) -> dict[str, Passes]:
    pixels = np.random.default_rng(0).integers(256, size=(1024, 1024, 3), dtype=np.uint8)
    tiles = [pixels] * (cores if device == "cpu" else 9)
    crops = [pixels[:224, :224]] * 8

    def time_in(precision: Precision) -> Passes:
        detector = load_detector(names[0], cores, device, precision)
        classifier = load_classifier(names[1], cores, device, precision)
        return Passes(
            seconds(lambda: detector.embed(tiles), repeats=2) / len(tiles),
            seconds(lambda: classifier.embed(crops), repeats=2) / len(crops),
        )

    low: Precision = "int8" if device == "cpu" else "fp16"
    return {low: time_in(low), "fp32": time_in("fp32")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", type=Path, help="such as results/bench/spyc-best")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, XDG_CACHE_HOME=scratch):
        names = save_random_pair(Path(scratch))
        plain = time_plain_passes(*names, given.cores)
        ours = time_our_passes(names, given.cores, given.device)
    print("Random weights, seconds a pass:")
    print(pd.DataFrame([plain, *ours.values()], ["transformers on the CPU", *ours]).round(3))
    if not given.run:
        return

    measured = time_our_passes(
        tuple(MODEL_PAIRS["owlvit-siglip"].values()), given.cores, given.device
    )
    logs = given.run / "first logs"
    jobs = read_usages(logs.glob("*.tsv"))
    total = max(job.started + job.seconds for job in jobs) - min(job.started for job in jobs)
    text = "".join(log.read_text(encoding="utf-8") for log in logs.glob("*.log"))
    counts = re.findall(r"Model passes: (\d+) tiles, (\d+) crops, in (\w+) and (\w+)", text)
    for tiles, crops, detector, classifier in counts:
        total += int(tiles) * (ours[detector].tile - measured[detector].tile)
        total += int(crops) * (ours[classifier].crop - measured[classifier].crop)
    sides = pd.read_parquet(given.run / "results/work/spyc/answers.parquet")["side"].tolist()
    print(f"Projected for OWLv2 + CLIP: {total:.0f} s; baseline {plain.for_scenes(sides):.0f} s")


if __name__ == "__main__":
    main()
