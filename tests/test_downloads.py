"""Tests the downloads, with the real clients, against stand-in hosts."""

import errno
import json
import logging
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import huggingface_hub
import kagglehub
import pandas as pd
import pytest
from huggingface_hub.utils._http import default_client_factory
from kagglesdk import kaggle_http_client

from hideseek.errors import UserError
from hideseek.io.downloads import hugging_face, kaggle, kaggle_handle
from hideseek.io.downloads.kaggle import fetch_from_kaggle
from hideseek.io.names import PICTURE_SUFFIXES
from hideseek.io.sources import Source
from hideseek.search.cast import AGENTS, read_cast
from hideseek.spyc.download import fetch_pictures
from hideseek.spyc.index import recognise_pictures
from hideseek.spyc.missions import PICTURE
from running import DEFAULTS
from stand_in import SIGNATURE, TOKEN, StandIn, tarred, zipped

MISSIONS = 20
# Some are small enough to be listed with git's checksum only.
PICTURES = {f"test_{n:04}.png": random.Random(n).randbytes(100 + 10 * n) for n in range(MISSIONS)}
TRAINING = {f"train_{n:04}.png": b"for training" for n in range(MISSIONS)}
TABLES = {"train.csv": b"id,agent\n1,fox\n", "sprites/fox/1.png": b"a fox"}
NUMBERS = [str(number) for number in range(MISSIONS)]
RECOGNISE = partial(
    recognise_pictures,
    test=pd.DataFrame({PICTURE: NUMBERS}, index=NUMBERS)[::-1],
    test_table="kaggle/test.csv",
    cast=read_cast(AGENTS),
    given=DEFAULTS,
)


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def parquet(files, paths=True, **columns):
    images = [{"bytes": data, "path": name if paths else None} for name, data in files.items()]
    return pd.DataFrame({"image": images} | columns).to_parquet(row_group_size=9)


def halves(files):
    return [dict(list(files.items())[start::2]) for start in (0, 1)]


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def hosts(tmp_path, monkeypatch, waits, caplog, capfd):
    with StandIn() as server:
        for name, value in server.environment(tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        # The client has read these from the environment already.
        constants = huggingface_hub.constants
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "home/token"))
        monkeypatch.chdir(tmp_path)
        huggingface_hub.close_session()
        caplog.set_level(logging.DEBUG, "hideseek")
        server.publish("an/archive", TABLES)
        server.commit(inside("test", PICTURES))
        yield server
        # A download replaces the hub's client for the whole process.
        huggingface_hub.set_client_factory(default_client_factory)
        huggingface_hub.close_session()
    assert all(address.startswith("/") for address in server.asked), "another host was asked"
    said = [record.getMessage() for record in caplog.get_records("call")]
    assert not has_a_secret([*said, *capfd.readouterr()])


def has_a_secret(text):
    return TOKEN in str(text) or SIGNATURE in str(text)


def get_tables(handle="an/archive"):
    return fetch_from_kaggle(handle, "data/kaggle")


def get_pictures(every=1, teaching_scenes=0):
    return fetch_pictures("data/huggingface", RECOGNISE, every, teaching_scenes)


def refusal(fetch, *arguments):
    with pytest.raises(UserError) as raised:
        fetch(*arguments)
    assert not has_a_secret(raised.value)
    return str(raised.value)


def files_in(folder):
    source = Source(folder, "")
    return {name: source.read(name) for name in source.names(("",))}


def missions_pictures():
    """Returns the pictures as the index will find them."""
    source = Source("data", "")
    found = RECOGNISE(source.names(PICTURE_SUFFIXES)).pictures
    return {f"test_{int(key):04}.png": source.read(file) for key, file in found.items() if file}


LOOSE = inside("images/test set é", PICTURES)
SHARDS = [f"data/train-0000{number}-of-00002.parquet" for number in (0, 1)]
# For each layout, the files that must be fetched and those that must not.
LAYOUTS = {
    "loose": (LOOSE, inside("images", TRAINING) | {"metadata.csv": b"a", "logo.png": b"a"}),
    "loose and zipped": (LOOSE, {"images.zip": zipped(PICTURES)}),
    "zip": (
        {"test.zip": zipped(inside("wrap", PICTURES) | {"__MACOSX/._test_0001.png": b"a"})},
        {"train.zip": zipped(TRAINING), "README.md": b"a"},
    ),
    "tars": (
        {f"{number}.tar.gz": tarred(half) for number, half in enumerate(halves(PICTURES))},
        {},
    ),
    "parquet whose lone split is called train": (
        dict(zip(SHARDS, map(parquet, halves(PICTURES)), strict=True)),
        {},
    ),
    "parquet with ids": (
        {"test.parquet": parquet(PICTURES, paths=False, mission_id=range(MISSIONS))},
        {"train.parquet": parquet(TRAINING)},
    ),
    "parquet with plain bytes": (
        {
            "a.parquet": pd.DataFrame(PICTURES.items(), columns=["file", "png"]).to_parquet(),
            "b.parquet": pd.DataFrame({"id": NUMBERS}).to_parquet(),
        },
        {},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_pictures_and_nothing_else_is_fetched(hosts, layout):
    wanted, unwanted = LAYOUTS[layout]
    revision = hosts.commit(wanted | unwanted)
    record = get_pictures()
    assert missions_pictures() == PICTURES
    assert len(files_in("data")) == MISSIONS
    assert sorted(hosts.pictures_sent()) == sorted(wanted)
    assert (record["revision"], record["files"]) == (revision, MISSIONS)
    assert not list(Path("data").rglob("*.part"))

    hosts.asked.clear()
    assert get_pictures() == record
    assert not hosts.asked


@pytest.mark.parametrize(
    ("name", "message"), [("a.7z", "It has: a.7z."), ("../test_0001.png", "outside its own folder")]
)
def test_an_unusable_layout_is_described(hosts, name, message):
    hosts.commit({name: b"a"})
    assert message in refusal(get_pictures)
    assert not hosts.sent


def test_a_trial_fetches_what_it_reads_and_a_full_run_the_rest(hosts):
    get_pictures(every=16, teaching_scenes=3)
    assert list(missions_pictures()) == [f"test_{number:04}.png" for number in (0, 1, 2, 16)]
    hosts.commit(inside("test", dict.fromkeys(PICTURES, b"a later revision")))
    get_pictures()
    assert missions_pictures() == PICTURES
    assert len(hosts.sent) == MISSIONS


def test_only_what_is_lost_or_damaged_is_fetched_again(hosts):
    hosts.commit({f"{n}.zip": zipped(dict([*PICTURES.items()][n::4])) for n in range(4)})
    get_pictures()
    lost, damaged, touched = (Path(f"data/huggingface/{n}.zip/test_000{n}.png") for n in (1, 2, 3))
    lost.unlink()
    before = damaged.stat()
    damaged.write_bytes(bytes(before.st_size))
    os.utime(damaged, ns=(before.st_atime_ns, before.st_mtime_ns))
    touched.touch()
    hosts.sent.clear()
    get_pictures()
    assert hosts.pictures_sent() == ["1.zip", "2.zip"]
    assert missions_pictures() == PICTURES


def test_kaggle_keeps_to_the_version_that_it_first_saw(hosts):
    record = get_tables()
    assert (record["revision"], files_in("data/kaggle")) == (1, TABLES)
    hosts.publish("an/archive", {"train.csv": b"later"})
    Path("data/kaggle/train.csv").write_text("my edit")
    assert get_tables() == record
    [kept] = Path("data/kaggle").glob("train.csv.edited-*")
    assert files_in("data/kaggle") == TABLES | {kept.name: b"my edit"}

    shutil.copytree("data", "copy")
    hosts.asked.clear()
    assert fetch_from_kaggle("an/archive", "copy/kaggle") == record
    assert not hosts.asked

    shutil.rmtree("data")
    assert (get_tables()["revision"], files_in("data/kaggle")) == (2, {"train.csv": b"later"})


@pytest.mark.parametrize("handle", ["an/archive/versions/1", "competitions/static"])
def test_kaggle_takes_a_version_or_a_competition(hosts, handle):
    hosts.publish("an/archive", {"train.csv": b"later"})
    hosts.publish("competitions/static", TABLES)
    get_tables(handle)
    assert files_in("data/kaggle") == TABLES
    assert f"{Path.cwd()}/no/such does not exist" in refusal(fetch_from_kaggle, "no/such", "b/c")


def test_rate_limits_are_waited_out_for_as_long_as_the_host_asks(hosts, waits):
    places = ["GetDataset", "DownloadDataset", "cursor=14", "test_0005"]
    hosts.faults = {place: [429] * 8 for place in places}  # More than the clients' own tries.
    get_tables()
    get_pictures()
    assert waits == [41] * 32
    assert missions_pictures() == PICTURES


def test_passing_faults_are_overcome_and_a_growing_file_may_break_often(hosts):
    hosts.commit({"images.zip": zipped(PICTURES)})
    faults = ["cut", "wrong", 503]
    hosts.faults = {"archive.zip": [*faults], "images.zip?": ["cut"] * 6 + faults}
    get_tables()
    get_pictures()
    assert not any(hosts.faults.values())
    assert files_in("data/kaggle") == TABLES
    assert missions_pictures() == PICTURES


@pytest.mark.parametrize(
    ("fault", "message"),
    [("cut", "broke off"), ("wrong", "damaged"), (503, "HTTP 503"), (429, "too many requests")],
)
def test_a_lasting_fault_leaves_whole_files_only_and_they_are_kept(hosts, fault, message):
    hosts.faults = {"archive.zip": [fault] * 99, "test_0010.png?": [fault] * 99}
    assert message in refusal(get_tables)
    assert message in refusal(get_pictures)
    assert files_in("data") == inside("huggingface/test", dict(list(PICTURES.items())[:10]))

    hosts.faults.clear()
    hosts.sent.clear()
    get_pictures()
    assert len(hosts.sent) == MISSIONS - 10
    assert missions_pictures() == PICTURES


@pytest.mark.parametrize(
    ("fetch", "place"),
    [(get_tables, "archive.zip"), (get_pictures, "cursor=7"), (get_pictures, "test_0000.png?")],
)
def test_a_silent_host_is_asked_again_and_then_given_up(hosts, monkeypatch, caplog, fetch, place):
    for module in (kaggle, hugging_face):
        monkeypatch.setattr(module, "SECONDS_TO_ANSWER", 0.05)
    hosts.faults[place] = ["stall"] * 99
    assert "Timeout).\nCheck the network" in refusal(fetch)
    assert "Timeout). Trying again" in caplog.text


@pytest.mark.parametrize("then", [None, "no range"])
def test_a_file_is_continued_by_the_next_run(hosts, then):
    archive = zipped(PICTURES)
    hosts.commit({"images.zip": archive})
    hosts.faults["images.zip?"] = ["cut", *[503] * 3, then]
    refusal(get_pictures)
    assert not files_in("data")
    hosts.sent.clear()
    get_pictures()
    assert hosts.sent == [("images.zip", 0 if then else len(archive) // 2)]
    assert missions_pictures() == PICTURES


@pytest.mark.parametrize("has_token", [True, False], ids=["token", "kaggle.json"])
def test_kaggle_is_asked_just_as_its_own_client_asks(hosts, monkeypatch, tmp_path, has_token):
    if not has_token:
        monkeypatch.delenv("KAGGLE_API_TOKEN")
        (tmp_path / "home").mkdir()
        (tmp_path / "home/kaggle.json").write_text(json.dumps({"username": "a", "key": TOKEN}))
    hosts.publish("competitions/static", TABLES)
    get_tables()
    fetch_from_kaggle("competitions/static", "data/competition")
    ours, hosts.posted = hosts.posted, []

    monkeypatch.setattr(kaggle_http_client, "get_endpoint", lambda _: hosts.address)
    monkeypatch.setattr("kagglehub.clients.get_user_agent", str)  # It inspects the call stack.
    kagglehub.dataset_download("an/archive", output_dir="theirs/1")
    kagglehub.competition_download("static", output_dir="theirs/2")
    assert ours == hosts.posted
    assert len(ours) == 3


@pytest.mark.parametrize(
    ("token", "cause"),
    [("", "refused"), (f"{TOKEN}\v\n.", "not well formed"), (f"“{TOKEN}”", "not well formed")],
)
def test_a_refusal_says_how_to_get_access(hosts, monkeypatch, token, cause):
    hosts.needs_token = True
    for variable, fetch, page in [
        ("KAGGLE_API_TOKEN", get_tables, "kaggle.com/datasets/an/archive"),
        ("HF_TOKEN", get_pictures, "huggingface.co/datasets/OlympiadesIA/OFIA2026"),
    ]:
        monkeypatch.setenv(variable, token)
        message = refusal(fetch)
        assert all(piece in message for piece in (cause, page, variable)), message
        monkeypatch.setenv(variable, TOKEN)
        fetch()
    assert missions_pictures() == PICTURES


def test_no_network_is_told_soon(hosts, monkeypatch, waits, nowhere):
    monkeypatch.setenv("KAGGLE_API_ENDPOINT", nowhere)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", nowhere)
    for fetch in (get_tables, get_pictures):
        assert "Check the network" in refusal(fetch)
    assert sum(waits) < 15
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE is set" in refusal(get_pictures)


def test_space_is_checked_before_the_first_byte(hosts, monkeypatch):
    usage, size = shutil.disk_usage("."), sum(map(len, PICTURES.values()))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size - 1))
    assert "--config downloads=" in refusal(get_pictures)
    assert not hosts.sent
    get_pictures(every=16)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10))
    assert "--config downloads=" in refusal(get_tables)


def test_a_disk_that_fills_up_while_unpacking_costs_no_download(hosts, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    hosts.commit({"images.zip": zipped(PICTURES)})
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", fail)
        assert "No space left" in refusal(get_pictures)
    assert not files_in("data")
    get_pictures()
    assert (missions_pictures(), len(hosts.sent)) == (PICTURES, 1)


def test_two_runs_share_one_download(hosts):
    with ThreadPoolExecutor() as pool:
        list(pool.map(get_pictures, [1, 1]))
    assert (missions_pictures(), len(hosts.sent)) == (PICTURES, MISSIONS)


def test_downloads_are_no_part_of_the_data_around_them_but_a_copy_is(hosts):
    fetch_from_kaggle("an/archive", "work/downloads/spyc/kaggle")
    shutil.copytree("work/downloads/spyc", "work/copy")
    assert files_in("work") == inside("copy/kaggle", TABLES)


@pytest.mark.parametrize(
    ("location", "handle"),
    [
        ("owner/some-name", "owner/some-name"),
        ("owner/name/versions/3", "owner/name/versions/3"),
        ("https://www.kaggle.com/datasets/owner/name/data?select=a.csv", "owner/name"),
        ("https://www.kaggle.com/competitions/static/overview", "competitions/static"),
        ("mine/mistyped", None),
        ("other/data.zip", None),
        ("/other/data", None),
        ("data", None),
    ],
)
def test_a_path_is_not_taken_for_a_handle(tmp_path, monkeypatch, location, handle):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    assert kaggle_handle(str(Path(location))) == handle
