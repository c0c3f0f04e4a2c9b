"""Stored models and caches: they run no code, and runs can share them."""

import io
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from hideseek.creatures.recipes import load_model
from hideseek.errors import UserError
from hideseek.io.cache import Cache
from hideseek.io.digests import digest_bytes
from hideseek.models.cards import ModelCard
from hideseek.models.exporting import convert_once
from hideseek.models.loading import load_weights, loading
from hideseek.models.prompts import read_prompts
from hideseek.scout.teaching import Taught


class MakesAFile:
    """When it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def read_entry(file):
    return Cache(file.parents[2], "s").read("a")


@pytest.mark.parametrize("load", [load_model, Taught.read, read_prompts, read_entry])
def test_arrays_are_never_unpickled(tmp_path, load):
    content = io.BytesIO()
    probe = np.array([MakesAFile(tmp_path / "ran")])
    np.savez(content, texts=probe, embeddings=probe)
    file = Cache(tmp_path, "s").folder / "a.npz"
    file.parent.mkdir(parents=True)
    file.write_bytes(content.getvalue() + digest_bytes(content.getvalue()).encode())
    with pytest.raises(ValueError, match="allow_pickle=False"):
        load(file)
    assert not (tmp_path / "ran").exists()


def test_weights_with_code_in_them_are_refused(tiny_model, tmp_path):
    shutil.copy(f"{tiny_model('resnet')}/config.json", tmp_path)
    torch.save({"weight": MakesAFile(tmp_path / "ran")}, tmp_path / "pytorch_model.bin")
    with (
        pytest.raises(UserError, match="Cannot load"),
        loading(str(tmp_path), "backbone", ["resnet"]),
    ):
        load_weights("ResNetModel", str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_runs_convert_a_shared_model_once_and_a_cut_one_again(tmp_path):
    card = ModelCard(name="m", role="backbone", key="k", folder=tmp_path / "m")
    conversions = []

    def write_graphs(folder):
        conversions.append(folder)
        for name in ("fp32.onnx", "fp32.onnx.data"):
            time.sleep(0.05)
            (folder / name).write_text("whole")

    with ThreadPoolExecutor() as runs:
        list(runs.map(convert_once, [card] * 3, [write_graphs] * 3))
    assert len(conversions) == 1

    card.graph("fp32").write_text("cut")
    assert convert_once(card, write_graphs).graph("fp32").read_text() == "whole"
