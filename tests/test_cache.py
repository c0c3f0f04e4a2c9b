import os

import numpy as np
import pytest

from hideseek.errors import UserError
from hideseek.io.cache import Cache
from hideseek.io.outputs import make_output_folder
from hideseek.io.pictures import Picture, content_digests
from hideseek.io.sources import Source, fingerprint

ENTRY = {"boxes": np.arange(40.0).reshape(10, 4), "size": np.array([3, 4])}


def assert_is_the_entry(arrays):
    assert arrays.keys() == ENTRY.keys()
    assert all(np.array_equal(arrays[name], ENTRY[name]) for name in ENTRY)


def test_an_entry_is_computed_once_for_each_key_and_dependency(tmp_path):
    computed = []
    for key, model in [("a", 1), ("a", 1), ("b", 1), ("a", 2), ("b", 1)]:
        arrays = Cache(tmp_path, "boxes", model).get(key, lambda: computed.append(1) or ENTRY)
        assert_is_the_entry(arrays)
    assert len(computed) == 3


def test_a_damaged_entry_is_computed_again(tmp_path):
    cache = Cache(tmp_path, "boxes")
    cache.write("a", ENTRY)
    [file] = cache.folder.iterdir()
    whole = file.read_bytes()
    for place in range(0, len(whole), 37):
        for rest in (b"", bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            file.write_bytes(whole[:place] + rest)
            assert_is_the_entry(cache.get("a", lambda: ENTRY))


def test_a_replacement_of_the_same_size_and_date_is_noticed(tmp_path):
    data, cache = tmp_path / "data", tmp_path / "cache"
    data.mkdir()
    seen = []
    for content in (b"first", b"other"):
        (data / "1.png").write_bytes(content)
        os.utime(data / "1.png", (0, 0))
        digests = content_digests(Source(str(data), "data"), ["1.png"], cache)
        seen += [fingerprint(str(data), (".png",)), digests["1.png"]]
    assert len(set(seen)) == 4


def test_a_picture_that_changes_during_a_run_is_not_cached_as_the_old_one(tmp_path):
    (tmp_path / "1.png").write_bytes(b"new")
    with pytest.raises(UserError, match="changed during the run"):
        _ = Picture(Source(str(tmp_path), "data"), "1.png", "the old digest").pixels


def test_our_own_outputs_are_not_data(tmp_path):
    make_output_folder(tmp_path / "results")
    for name in ("results/submission.csv", "train.csv", "._train.csv"):
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert Source(str(tmp_path), "data").names((".csv",)) == ["train.csv"]
