"""Tests that no archive can write outside its folder, or more than its limit."""

import gzip
import stat
import struct
import tarfile
import zipfile

import pandas as pd
import pytest

from hideseek.errors import UserError
from hideseek.io.downloads import unpacking
from stand_in import tarred, zipped


def unpack(folder, name, content):
    (folder / "archive").write_bytes(content)
    return unpacking.unpack(folder / "archive", name, folder / "a/b/c/inside", ("",))


def written(folder):
    paths = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return sorted(str(path.relative_to(folder)) for path in paths if path.name != "archive")


def member(name, kind, target="", size=0):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size = kind, str(target), size
    return info


@pytest.mark.parametrize("name", ["../x.png", "d/../../x.png", "d\\..\\..\\x.png", "{}/x.png"])
def test_no_name_leads_outside(tmp_path, name):
    files = {name.format(tmp_path): b"a"}
    for archive in [("a.zip", zipped(files)), ("a.tgz", tarred(files))]:
        with pytest.raises(UserError, match="outside its own folder"):
            unpack(tmp_path, *archive)
    assert not written(tmp_path)


def test_an_unwanted_file_need_not_be_readable(tmp_path):
    content = bytearray(zipped({"x.png": b"a", "notes.pdf": b"b"}))
    content[content.rindex(b"PK\1\2") + 8] |= 1  # The flag for encryption.
    (tmp_path / "archive").write_bytes(content)
    assert list(unpacking.unpack(tmp_path / "archive", "a.zip", tmp_path, (".png",))) == ["x.png"]


def test_links_and_devices_are_left_out(tmp_path):
    others = [
        member("up", tarfile.SYMTYPE, tmp_path),
        member("soft.png", tarfile.SYMTYPE, tmp_path / "archive"),
        member("hard.png", tarfile.LNKTYPE, "../../../../archive"),
        member("pipe.png", tarfile.FIFOTYPE),
    ]
    unpack(tmp_path, "a.tar.gz", tarred({"up/x.png": b"a"}, *others))
    link = zipfile.ZipInfo("up")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    unpack(tmp_path, "a.zip", zipped({link: str(tmp_path), "up/y.png": b"a"}))
    assert written(tmp_path) == ["a/b/c/inside/up/x.png", "a/b/c/inside/up/y.png"]


def zip_declaring(size):
    """Its last file holds 1 MB, whatever the directory says."""
    content = bytearray(zipped({"first.png": b"a", "last.png": bytes(10**6)}))
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, size)
    return content


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zip_declaring(2 * 10**9)),
        ("a.tgz", gzip.compress(member("x.png", tarfile.REGTYPE, size=2 * 10**9).tobuf())),
    ],
    ids=["zip", "tar"],
)
def test_a_size_over_the_limit_is_refused_before_it_is_written(tmp_path, name, content):
    with pytest.raises(UserError, match=r"over its limit of 1\.0 GB"):
        unpack(tmp_path, name, content)
    assert not written(tmp_path)


def test_a_parquet_file_that_repeats_one_value_meets_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "SPARE_BYTES", 10**5)
    table = pd.DataFrame({"id": range(1000), "image": [bytes(10**4)] * 1000})
    with pytest.raises(UserError, match="over its limit"):
        unpack(tmp_path, "a.parquet", table.to_parquet())
    assert len(written(tmp_path)) < 30


@pytest.mark.parametrize("name", ["a.zip", "a.tgz", "a.parquet"])
def test_too_many_files_are_refused(tmp_path, monkeypatch, name):
    files = dict.fromkeys("abc", b"a")
    table = pd.DataFrame(files.items(), columns=["id", "image"])
    contents = {"a.zip": zipped(files), "a.tgz": tarred(files), "a.parquet": table.to_parquet()}
    monkeypatch.setattr(unpacking, "MAX_ENTRIES", 2)
    with pytest.raises(UserError, match="limit of 2 files"):
        unpack(tmp_path, name, contents[name])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", b"<html>", "a.zip cannot be unpacked"),
        ("a.tar", b"<html>", "a.tar cannot be unpacked"),
        ("a.parquet", b"<html>", "a.parquet cannot be unpacked"),
        ("a.tgz", tarred({"x.png": b"a", "./x.png": b"b"}), "holds 'x.png' twice"),
        ("a.tgz", tarred({"x" * 10**6: b"a"}), "has a header of 1.0 MB"),
        ("a.zip", zip_declaring(10), "a.zip cannot be unpacked"),
        ("a.parquet", pd.DataFrame({"image": [b"a"]}).to_parquet(), "gives each picture a name"),
        ("a.parquet", pd.DataFrame({"a": [b"a"], "b": [b"b"]}).to_parquet(), "could each hold"),
    ],
    ids=range(8),
)
def test_an_unusable_archive_is_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        unpack(tmp_path, name, content)
