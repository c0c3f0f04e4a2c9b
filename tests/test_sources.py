"""Zips as people make them, and the limits."""

import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from PIL import Image

from hideseek.errors import UserError
from hideseek.io.sources import Source, fingerprint

SUFFIXES = (".csv", ".png")


def write_zip(path, files, method=zipfile.ZIP_DEFLATED, declared_size=None):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
            if declared_size:
                archive.getinfo(name).file_size = declared_size
    return path


def read_all(location):
    return {
        name: Source(location, "data").read(name) for name in Source(location, "").names(SUFFIXES)
    }


def test_zips_in_a_folder_read_like_subfolders(tmp_path):
    write_zip(tmp_path / "tables.ZIP", {"top/a.csv": "a", "__MACOSX/top/a.csv": "clutter"})
    write_zip(tmp_path / "pictures.zip", {"top\\1.png": "old"})
    before = fingerprint(tmp_path, SUFFIXES)
    write_zip(tmp_path / "pictures.zip", {"top\\1.png": "new"})
    assert read_all(tmp_path) == {"pictures.zip/top/1.png": b"new", "tables.ZIP/top/a.csv": b"a"}
    assert fingerprint(tmp_path, SUFFIXES) != before


@pytest.mark.parametrize(
    ("zipped", "loose", "used"),
    [
        ("a.csv b.csv", "unpacked.zip/a.csv", ""),
        ("0.png", "train/0.png", "0.png"),
        ("0.png 1.png 2.png a.csv", "fox/1.png a.csv", "0.png 1.png 2.png"),
        ("0.png 1.png 2.png a.csv a_old.csv", "0.png a.csv", "1.png 2.png"),
    ],
)
def test_what_was_unpacked_is_not_read_from_the_zip_too(tmp_path, zipped, loose, used):
    write_zip(tmp_path / "all.zip", dict.fromkeys(zipped.split(), ""))
    for name in loose.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert set(read_all(tmp_path)) == {*loose.split(), *(f"all.zip/{n}" for n in used.split())}


def test_one_name_for_two_files_in_a_zip_is_refused(tmp_path):
    assert read_all(write_zip(tmp_path / "a.zip", {"a/1.png": "a", "a\\1.png": "a"}))
    with pytest.raises(UserError, match=r"two different files called a/1\.png"):
        read_all(write_zip(tmp_path / "a.zip", {"a/1.png": "a", "a\\1.png": "b"}))


def test_zips_that_cannot_be_looked_into_are_named(tmp_path):
    inner = write_zip(tmp_path / "cut.zip", {"a.csv": "a"}).read_bytes()
    outer = write_zip(tmp_path / "outer.zip", {"inner.zip": inner})
    (tmp_path / "cut.zip").write_bytes(inner[:-30])
    assert read_all(tmp_path) == read_all(outer) == {}
    assert "outer.zip holds another zip, inner.zip. Unpack" in Source(outer, "").left_out()
    assert "outer.zip holds another zip" in Source(tmp_path, "").left_out()
    assert "cut.zip is neither a folder nor a whole zip" in Source(tmp_path, "").left_out()


@pytest.mark.parametrize(
    ("field", "value", "cause"), [("compress_type", 9, "Deflate64"), ("flag_bits", 1, "password")]
)
def test_a_sound_zip_that_cannot_be_read_is_not_called_damaged(tmp_path, field, value, cause):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("a.csv", "a")
        setattr(archive.getinfo("a.csv"), field, value)
    with pytest.raises(UserError, match=rf"data\.zip .*{cause}.*Unpack it"):
        read_all(tmp_path / "data.zip")
    assert cause in Source(tmp_path, "").left_out()


def test_files_of_other_kinds_are_named(tmp_path):
    for name in ("a.jfif", "b.psd", "c.xlsx", "d.csv", ".DS_Store"):
        (tmp_path / name).touch()
    assert "can be read: b.psd, c.xlsx. If" in Source(tmp_path, "").left_out()


def test_accents_in_a_zip_from_macos(tmp_path):
    path = write_zip(tmp_path / "data.zip", {"entraXXnement.csv": "a"})
    path.write_bytes(path.read_bytes().replace(b"XX", "î".encode()))
    assert read_all(path) == {"entraînement.csv": b"a"}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_a_damaged_entry_is_named(tmp_path, method):
    path = write_zip(tmp_path / "data.zip", {"a.csv": str(list(range(99)))}, method)
    content = path.read_bytes()
    path.write_bytes(content[:60] + bytes(20) + content[80:])
    with pytest.raises(UserError, match=r"data\.zip/a\.csv cannot be read"):
        read_all(path)


UNDER_A_CAP = """
import resource, sys, psutil, pyarrow.parquet
from hideseek.errors import UserError
from hideseek.io.pixels import decode
from hideseek.datasets.dataset import Dataset

cap = psutil.Process().memory_info().vms + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for location, name in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        dataset = Dataset("any", {"any_data": location})
        decode(dataset.source.read(name), name) if ".png" in name else dataset.read(name)
    except UserError as refusal:
        print(refusal)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_whatever_is_past_a_limit_is_refused_within_100_mb(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "wide.png")
    for name, size in (("heavy.png", 2**30), ("heavy.csv", 2**27)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    (tmp_path / "long.csv").write_text("1,2\n" * 2_600_000)
    pd.DataFrame({"a": [False] * 5_000_001}).to_parquet(tmp_path / "long.parquet")
    write_zip(tmp_path / "one.zip", {"1.png": ""}, declared_size=2**30)
    write_zip(tmp_path / "all.zip", {f"{n}.png": "" for n in range(500)}, declared_size=2**29)
    limits = {
        (".", "wide.png"): "80 million pixels",
        (".", "heavy.png"): "512 MB",
        (".", "heavy.csv"): "64 MB",
        (".", "long.csv"): "5,000,000 cells",
        (".", "long.parquet"): "5,000,000 cells",
        ("one.zip", "1.png"): "512 MB",
        ("all.zip", "1.png"): "200 GB",
    }
    arguments = [sys.executable, "-c", UNDER_A_CAP, *(part for case in limits for part in case)]
    refusals = subprocess.check_output(arguments, cwd=tmp_path, text=True).splitlines()
    for refusal, limit in zip(refusals, limits.values(), strict=True):
        assert f"the limit of {limit}" in refusal
