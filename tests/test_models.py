"""Each adapter, converted and run our way, against transformers' own pre- and post-processing."""

import logging
import os
import shutil
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file
from scipy.special import expit

from hideseek.errors import UserError
from hideseek.models.converting import convert
from hideseek.models.cpu import cpu_engine
from hideseek.models.gpu import gpu_engine
from hideseek.models.loading import weights_digest
from hideseek.models.pretrained import FAMILIES, load_pretrained
from hideseek.models.resnet import convert_backbone
from hideseek.models.runtime import Classifier, Detector
from hideseek.models.sentences import embed_sentences

TEXTS = ["a fox", "a red rabbit", "a barrel", "an animal"]
SHAPES = [(96, 96), (200, 200), (240, 120), (96, 192), (40, 80)]


@cache
def converted(folder, role):
    return convert(load_pretrained(folder, role))


def smooth_picture(height, width):
    """Resizing methods agree on it, while any shift, stretch or swap of colours shows."""
    coarse = np.random.default_rng(height + width).integers(256, size=(4, 4, 3), dtype=np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def reference_outputs(folder, kind, pixels):
    processor = getattr(hf, FAMILIES[kind].processor_class).from_pretrained(folder)
    model = getattr(hf, FAMILIES[kind].model_class).from_pretrained(folder)
    padding = {"padding": "max_length", "max_length": 64} if kind == "siglip" else {"padding": True}
    tokens = hf.AutoTokenizer.from_pretrained(folder)(TEXTS, return_tensors="pt", **padding)
    with torch.no_grad():
        return processor, model(**tokens, **processor(Image.fromarray(pixels), return_tensors="pt"))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["owlv2", "owlvit"])
def test_detector_agrees_with_transformers(tiny_model, kind, shape):
    folder, pixels = tiny_model(kind), smooth_picture(*shape)
    processor, outputs = reference_outputs(folder, kind, pixels)
    [expected] = processor.post_process_object_detection(outputs, -1, target_sizes=[shape])

    queries = load_pretrained(folder, "detector").embed_texts(TEXTS)
    [(boxes, logits)] = Detector(converted(folder, "detector"), "fp32", 1).detect([pixels], queries)

    assert expected["scores"].std() > 0.03
    assert np.abs(boxes - expected["boxes"].numpy()).mean() < 0.002 * max(shape)
    assert np.abs(expit(logits.max(axis=1)) - expected["scores"].numpy()).mean() < 0.008


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_classifier_agrees_with_transformers_on_the_whole_picture_padded(tiny_model, kind, shape):
    folder, pixels = tiny_model(kind), smooth_picture(*shape)
    square = ImageOps.pad(Image.fromarray(pixels), [max(shape)] * 2, color="white")
    _, expected = reference_outputs(folder, kind, np.asarray(square))

    prompts = load_pretrained(folder, "classifier").embed_texts(TEXTS)
    [embedding] = Classifier(converted(folder, "classifier"), "fp32", 1).embed([pixels])

    assert np.linalg.norm(embedding - expected.image_embeds[0].numpy()) < 0.02
    chances = torch.tensor(prompts @ embedding).softmax(0)
    assert chances.numpy() == pytest.approx(expected.logits_per_image[0].softmax(0), abs=0.01)


@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_int8_is_close_to_fp32_and_the_same_on_any_number_of_threads(tiny_model, kind):
    card = converted(tiny_model(kind), "classifier")
    pictures = [smooth_picture(*shape) for shape in SHAPES]
    full, narrow, threaded = (
        Classifier(card, precision, threads).embed(pictures)
        for precision, threads in [("fp32", 1), ("int8", 1), ("int8", 2)]
    )
    # Against what tells the pictures apart: their common part would flatter the comparison.
    assert 0 < np.linalg.norm(narrow - full) < 0.1 * np.linalg.norm(full - full.mean(axis=0))
    assert (narrow == threaded).all()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("kind", ["owlv2", "owlvit", "clip", "siglip", "resnet", "fine resnet"])
def test_the_gpu_path_agrees_with_the_cpus_whatever_shares_a_batch(tiny_model, kind, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    if kind in FAMILIES:
        card = converted(tiny_model(kind), FAMILIES[kind].role)
    else:
        card = convert_backbone(tiny_model("resnet"))
        card.is_fine = kind == "fine resnet"
    pictures = [cv2.resize(smooth_picture(50, 50 + number), (96, 96)) for number in range(10)]

    def flat(engine, pictures=pictures):
        return np.array([np.hstack([*map(np.ravel, one)]) for one in engine(pictures)])

    expected = flat(cpu_engine(card, "fp32", 1))
    spread = np.linalg.norm(expected - expected.mean(axis=0))
    full, half = (gpu_engine(card, precision, device) for precision in ("fp32", "fp16"))
    assert np.linalg.norm(flat(full) - expected) < 0.01 * spread
    assert 0 < np.linalg.norm(flat(half) - flat(full)) < 0.05 * spread
    assert (flat(half, pictures[4:5]) == flat(half)[4]).all()


def test_a_query_past_the_token_limit_is_asked_in_parts(tiny_model, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("hideseek"), "propagate", True)  # A job turns it off.
    caplog.set_level("INFO")
    texts = ["a fox in a red hat and boots", "a fox in a red hat and gloves", "a fox in a red hat"]
    boots, gloves, start, end = load_pretrained(tiny_model("owlvit"), "detector").embed_texts(
        [*texts, "and boots"]
    )
    assert boots == pytest.approx((start + end) / np.linalg.norm(start + end), abs=1e-5)
    assert np.linalg.norm(boots - gloves) > 0.01
    assert "a fox in a red hat | and boots" in caplog.text


def test_the_gpu_path_loads_a_fetched_model_without_asking_the_hub(tiny_model, tmp_path):
    revision, cards = "a" * 40, []
    for kind, role in [("clip", "classifier"), ("owlv2", "detector"), ("resnet", "backbone")]:
        shutil.copytree(tiny_model(kind), tmp_path / f"models--some--{kind}/snapshots/{revision}")
        cards.append({"name": f"some/{kind}", "role": role, "revision": revision})
    code = f"""
from hideseek.models.cards import ModelCard
from hideseek.models.gpu import gpu_engine
for card in {cards}:
    gpu_engine(ModelCard(key="", folder=".", **card), "fp32", "cpu")
"""
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        address = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        variables = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0"}
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | variables, check=True, timeout=120
        )
        silent_hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent_hub.accept()


def test_the_backbone_in_int8_is_close_to_fp32(tiny_model):
    card, pictures = convert_backbone(tiny_model("resnet")), [smooth_picture(160, 208)]
    full, narrow = (np.dstack(cpu_engine(card, one, 1)(pictures)[0]) for one in ("fp32", "int8"))
    assert 0 < np.linalg.norm(narrow - full) < 0.2 * np.linalg.norm(full - full.mean(axis=(0, 1)))


def test_a_conversion_is_found_again_by_the_weights_and_not_the_name(tiny_model, tmp_path):
    card = converted(tiny_model("clip"), "classifier")
    written = card.graph("int8").stat().st_mtime_ns
    copy = converted(str(shutil.copytree(tiny_model("clip"), tmp_path / "copy")), "classifier")
    assert copy.graph("int8").stat().st_mtime_ns == written

    other = load_pretrained(tiny_model("clip", seed=1), "classifier")
    assert weights_digest(other) != weights_digest(load_pretrained(copy.name, "classifier"))


def test_a_model_that_cannot_be_fetched_is_an_error_and_no_swap(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="Cannot load the classifier 'nobody/nothing'"):
        load_pretrained("nobody/nothing", "classifier")


def test_a_model_of_the_wrong_role_is_refused(tiny_model):
    with pytest.raises(UserError, match=r"is a clip model\. Set detector to one of type owlv2"):
        load_pretrained(tiny_model("clip"), "detector")


@pytest.mark.parametrize("damage", ["no weights", "cut weights", "a layer less", "no tokenizer"])
def test_an_incomplete_model_is_refused(tiny_model, tmp_path, damage):
    folder = Path(shutil.copytree(tiny_model("clip"), tmp_path / "model"))
    weights = folder / "model.safetensors"
    if damage == "no weights":
        weights.unlink()
    elif damage == "cut weights":
        weights.write_bytes(weights.read_bytes()[:-1000])
    elif damage == "a layer less":
        kept = {name: w.clone() for name, w in load_file(weights).items() if ".1." not in name}
        save_file(kept, weights, metadata={"format": "pt"})
    else:
        (folder / "tokenizer.json").unlink()
    with pytest.raises(UserError, match=f"classifier '{folder}'"):
        load_pretrained(str(folder), "classifier")


def test_a_sentence_is_encoded_once_for_each_model(tiny_model):
    for kind in ("clip", "siglip"):
        model = load_pretrained(tiny_model(kind), "classifier")
        expected, card = model.embed_texts(TEXTS), convert(model)
        first = embed_sentences(card, TEXTS, lambda model=model: model)
        again = embed_sentences(card, TEXTS[::-1], lambda: pytest.fail("The model was asked."))
        assert first == pytest.approx(expected, abs=1e-4)
        assert (again[::-1] == first).all()
