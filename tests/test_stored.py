"""Stored models and caches: they run no code, and runs can share them."""

import io

import numpy as np
import pytest

from hideseek.creatures.recipes import load_model
from hideseek.io.cache import Cache
from hideseek.io.digests import digest_bytes
from hideseek.scout.teaching import Checkpoint


class MakesAFile:
    """When it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def read_entry(file):
    return Cache(file.parents[2], "s").read("a")


@pytest.mark.parametrize("load", [load_model, Checkpoint.read, read_entry])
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
