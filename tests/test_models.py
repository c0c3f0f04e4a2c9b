"""Each model family, converted and run our way, against transformers' own processing."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file
from scipy.special import expit
from threadpoolctl import threadpool_info, threadpool_limits

from hideseek.config import MODEL_PAIRS
from hideseek.errors import UserError
from hideseek.models import cpu, graphs, runtime, specs
from hideseek.models.converting import convert
from hideseek.models.gpu import GpuEngine
from hideseek.models.precision import relative_error
from hideseek.models.pretrained import load_pretrained
from hideseek.models.runtime import (
    Backbone,
    load_backbone,
    load_classifier,
    load_detector,
    query_logits,
)
from hideseek.models.specs import FAMILIES, ModelSpec, converted_folder, find_model
from hideseek.models.text import Tokenizer
from hideseek.models.vocabulary import vocabulary_texts, z_scores
from installation import FOR_REAL_MODELS, call
from running import ROOT
from tiny_models import converted

TEXTS = ["a fox", "a red rabbit", "a barrel", "an animal"]
AWKWARD_TEXTS = ["A Fox's hat!", "the  red-brown dog", "Café 猫", "?", "", "fox" * 70]
SHAPES = [(96, 96), (200, 200), (240, 120), (96, 192), (40, 80)]
LOADERS = {"detector": load_detector, "classifier": load_classifier, "backbone": load_backbone}


@pytest.fixture
def load(tiny_model):
    """Loads a tiny model by its kind."""

    def load(kind, precision="fp32", threads=1):
        folder = converted(tiny_model(kind, seed=1), kind)  # Again, if the cache was emptied.
        return LOADERS[FAMILIES[kind].role](folder, threads, "cpu", precision)

    return load


@pytest.fixture
def empty_cache(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user cache"))


def smooth_picture(height, width):
    """Resizing methods agree on it, while any shift, stretch or swap of colours shows."""
    coarse = np.random.default_rng(height + width).integers(256, size=(4, 4, 3), dtype=np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


@cache
def reference(spec):
    family = FAMILIES[spec.model_type]
    classes = getattr(hf, family.processor_class), getattr(hf, family.model_class), hf.AutoTokenizer
    return [one.from_pretrained(spec.name) for one in classes]


@torch.no_grad()
def reference_outputs(spec, pixels):
    processor, model, tokenizer = reference(spec)
    padding = "max_length" if spec.model_type == "siglip" else True
    tokens = tokenizer(TEXTS, return_tensors="pt", padding=padding)
    return model(**tokens, **processor(Image.fromarray(pixels), return_tensors="pt"))


def assert_same_tokens(spec, texts):
    ours, theirs = Tokenizer(converted_folder(spec)), hf.AutoTokenizer.from_pretrained(spec.name)
    padding = spec.model_type == "siglip" and "max_length"
    for text in texts:
        # SigLIP 2's tokenizer leaves the lowering of case to its caller.
        expected = theirs(
            text.lower(), padding=padding, truncation=True, max_length=ours.options.max_tokens
        )
        assert ours.ids(text).tolist() == expected.input_ids, text


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["owlv2", "owlvit"])
def test_detector_agrees_with_transformers(load, kind, shape):
    detector, pixels = load(kind), smooth_picture(*shape)
    processor, outputs = reference(detector.spec)[0], reference_outputs(detector.spec, pixels)
    [expected] = processor.post_process_object_detection(outputs, -1, target_sizes=[shape])

    [(boxes, patches)] = detector.embed([pixels])
    logits = query_logits(patches, detector.encode(TEXTS))

    assert expected["scores"].std() > 0.03
    assert np.abs(boxes - expected["boxes"].numpy()).mean() < 0.002 * max(shape)
    assert np.abs(expit(logits.max(axis=1)) - expected["scores"].numpy()).mean() < 0.008
    assert relative_error(detector.encode(TEXTS), outputs.text_embeds[0].numpy()) < 0.05


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_classifier_agrees_with_transformers_on_the_padded_picture(load, kind, shape):
    classifier, pixels = load(kind), smooth_picture(*shape)
    square = ImageOps.pad(Image.fromarray(pixels), [max(shape)] * 2, color="white")
    expected = reference_outputs(classifier.spec, np.asarray(square))

    [embedding], prompts = classifier.embed([pixels]), classifier.encode(TEXTS)

    assert np.linalg.norm(embedding - expected.image_embeds[0].numpy()) < 0.02
    scale = reference(classifier.spec)[1].logit_scale.exp().item()
    # The random SigLIP sees mostly padding, so its texts differ little and rounding counts more.
    limit = 0.25 if kind == "siglip" else 0.05
    assert relative_error(prompts, scale * expected.text_embeds.numpy()) < limit


@pytest.mark.parametrize("kind", ["owlvit", "siglip"])
def test_tokens_are_those_of_transformers(load, kind):
    assert_same_tokens(load(kind).spec, TEXTS + AWKWARD_TEXTS)


@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_int8_is_close_to_fp32_and_the_same_on_any_number_of_threads(load, kind):
    pictures = [smooth_picture(*shape) for shape in SHAPES]
    rounded = load(kind, "int8").embed(pictures)
    assert 0 < relative_error(rounded, load(kind).embed(pictures)) < 0.1
    for threads in (2, 4):  # The last pass is spread over the threads.
        assert (load(kind, "int8", threads).embed(pictures) == rounded).all()


def test_the_backbone_in_int8_is_close_to_fp32(load):
    rounded, exact = (
        np.vstack(load("resnet", one).features(smooth_picture(160, 208)))
        for one in ("int8", "fp32")
    )
    assert 0 < relative_error(rounded, exact) < 0.2


@given(st.integers(1, 300), st.integers(1, 90), st.integers(50, 5000))
def test_strips_give_the_features_of_the_whole_picture(height, width, budget):
    def blurred(pictures, stride):
        return [[cv2.blur(one[::stride, ::stride].astype(np.float32), (9, 9))] for one in pictures]

    pixels = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    backbone = Backbone(ModelSpec("", "", "resnet", 0))
    with patch.object(runtime, "MAX_STRIP_PIXELS", budget), patch.object(backbone, "_run", blurred):
        cells = backbone.features(pixels, stride=8)
    np.testing.assert_allclose(cells, blurred([pixels], 8)[0][0], atol=1e-3)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("kind", "stride"), [*((kind, 16) for kind in FAMILIES), ("resnet", 8)])
def test_the_gpu_path_agrees_with_the_cpu_whatever_shares_a_batch(load, kind, stride, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    model = load(kind)
    pictures = [cv2.resize(smooth_picture(50, 50 + number), (96, 96)) for number in range(10)]

    def flat(outputs):
        return np.array([np.hstack([*map(np.ravel, one)]) for one in outputs])

    full, half = (GpuEngine(model.spec, one, stride, device) for one in ("fp32", "fp16"))
    exact, rounded = flat(full(pictures)), flat(half(pictures))
    # A GPU's convolutions round to 10 bits even in fp32.
    assert relative_error(exact, flat(model._run(pictures, stride))) < (
        0.01 if device == "cuda" else 1e-4
    )
    assert 0 < relative_error(rounded, exact) < 0.05
    assert (flat(half(pictures[4:5])) == rounded[4]).all()


def test_a_text_past_the_token_limit_is_encoded_in_parts(load, caplog):
    caplog.set_level("INFO")
    texts = ["a fox in a red hat and boots", "a fox in a red hat and gloves", "a fox in a red hat"]
    boots, gloves, start, end = load("owlvit").encode([*texts, "and boots"])
    assert boots == pytest.approx((start + end) / np.linalg.norm(start + end), abs=1e-5)
    assert np.linalg.norm(boots - gloves) > 0.01
    assert "a fox in a red hat | and boots" in caplog.text


def test_a_sentence_is_encoded_alone_and_then_needs_no_graph(load, empty_cache):
    together = load("siglip", threads=2).encode(TEXTS)
    shutil.rmtree(specs.user_cache() / "sentences")
    alone = load("siglip", threads=2)
    assert (np.vstack([alone.encode([text]) for text in TEXTS]) == together).all()

    shutil.rmtree(alone.spec.folder)
    assert (load_classifier(alone.spec.name).encode(TEXTS[::-1]) == together[::-1]).all()
    assert not alone.spec.folder.exists()


def test_the_vocabulary_standardises_logits_of_any_scale(load):
    classifier = load("clip")
    assert vocabulary_texts()[:2] == ["a tench", "an electric ray"]
    assert (classifier.vocabulary[0] == classifier.encode(["a photo of a tench"])).all()
    crops, nouns = classifier.embed([smooth_picture(96, 96)]), classifier.vocabulary
    scores = z_scores(crops, nouns, nouns)
    assert scores.shape == (1, 200)
    assert scores == pytest.approx(z_scores(crops, nouns / 2, nouns / 2))


@pytest.mark.parametrize("kind", ["owlv2", "clip"])
def test_precision_is_checked_once_for_each_kind_of_machine(load, empty_cache, monkeypatch, kind):
    shutil.rmtree(load(kind).spec.folder)
    with patch.object(graphs, "MAX_WEIGHT", 1):
        spoilt = load(kind, "auto")
    assert spoilt.precision == "fp32"

    shutil.rmtree(spoilt.spec.folder)
    assert load(kind, "auto").precision == "fp32"
    monkeypatch.setattr(cpu, "describe_machine", lambda: ["another"])
    assert load(kind, "auto").precision == "int8"


def test_a_cached_model_is_used_quietly_without_the_hub_or_torch(tiny_model, tmp_path):
    repository = tmp_path / "models--some--model"
    shutil.copytree(tiny_model("siglip"), repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    script = tmp_path / "unguarded.py"
    script.write_text("""
import pathlib, sys, numpy
from hideseek.models.runtime import load_classifier
load_classifier("some/model")
pathlib.Path("models--some--model/refs/main").write_text("b" * 40)  # A later revision appears.
model = load_classifier("some/model", device="cpu")
print((model.embed([numpy.zeros((9, 9, 3), "uint8")]) @ model.encode(["a fox"]).T).shape)
print({"torch", "transformers", "scipy"} & set(sys.modules))
""")
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        variables = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        done = subprocess.run(
            [sys.executable, script], cwd=tmp_path, env=variables, capture_output=True, timeout=200
        )
        silent_hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent_hub.accept()
    assert done.stdout.split() == [b"(1,", b"1)", b"set()"], done.stderr
    assert [line[:20] for line in done.stderr.splitlines()] == [b"Preparing some/model"]


def test_a_folder_is_identified_by_its_content(tiny_model, tmp_path):
    key = find_model(tiny_model("clip"), "classifier").key
    copy = str(shutil.copytree(tiny_model("clip"), tmp_path / "copy"))
    assert find_model(copy, "classifier").key == key
    weights = bytearray(Path(copy, "model.safetensors").read_bytes())
    weights[-1] ^= 1
    Path(copy, "model.safetensors").write_bytes(weights)
    assert find_model(copy, "classifier").key != key


def test_runs_convert_a_shared_model_once_and_a_damaged_one_again(empty_cache, monkeypatch):
    spec, conversions = ModelSpec("some/model", "a", "resnet", 0), []

    def write_graph(_, folder):
        conversions.append(folder)
        time.sleep(0.1)
        (folder / "fp32.onnx").write_text("whole")

    monkeypatch.setattr(specs, "_convert_in_child", write_graph)
    with ThreadPoolExecutor() as runs:
        list(runs.map(converted_folder, [spec] * 3))
    assert len(conversions) == 1

    (spec.folder / "fp32.onnx").write_text("cut")
    assert (converted_folder(spec) / "fp32.onnx").read_text() == "whole"


def test_a_model_that_cannot_be_fetched_is_an_error(empty_cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="Cannot load the classifier 'nobody/nothing'"):
        load_classifier("nobody/nothing")


def test_a_model_of_the_wrong_role_is_refused(tiny_model):
    with pytest.raises(UserError, match=r"is a clip model\. Set detector to one of type owlv2"):
        load_detector(tiny_model("clip"))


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
        convert(find_model(str(folder), "classifier"), tmp_path)


@pytest.mark.slow  # The child process imports torch and transformers.
def test_a_refusal_in_the_converting_process_reaches_the_user(tiny_model, tmp_path):
    shutil.copy(f"{tiny_model('resnet')}/config.json", tmp_path)
    with pytest.raises(UserError, match="Cannot load the backbone"):
        converted_folder(find_model(str(tmp_path), "backbone"))


def test_weights_with_code_in_them_are_refused(tiny_model, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    shutil.copy(f"{tiny_model('resnet')}/config.json", tmp_path)
    torch.save({"weight": MakesAFile()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match="Cannot load"):
        load_pretrained(find_model(str(tmp_path), "backbone"))
    assert not (tmp_path / "ran").exists()


def test_the_callers_threads_are_restored_after_overlapping_limits(request):
    def counts():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return {cv2.getNumThreads(), *blas}

    request.addfinalizer(lambda before=cv2.getNumThreads(): cv2.setNumThreads(before))  # noqa: B008
    cv2.setNumThreads(2)
    first, second = runtime.single_threaded(), runtime.single_threaded()
    with threadpool_limits(2, "blas"):
        before = counts()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() == {1}
        assert counts() == before


def check_real_model(name, role):
    model = LOADERS[role](name, threads=2, device="cpu")
    assert_same_tokens(model.spec, vocabulary_texts() + AWKWARD_TEXTS)
    assert model.precision == "int8"


@pytest.mark.pretrained
@pytest.mark.parametrize("role", ["detector", "classifier"])
def test_real_models_tokenise_alike_and_pass_in_int8(role):
    """In a process of its own, since this one's hub client is offline for the tiny models."""
    name = MODEL_PAIRS["owlvit-siglip"][role]
    code = f"import test_models; test_models.check_real_model({name!r}, {role!r})"
    call(sys.executable, "-c", code, folder=ROOT / "tests", **FOR_REAL_MODELS)
