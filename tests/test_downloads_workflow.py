"""The workflow without spyc_data, against stand-in hosts."""

import re
import shutil

import pytest

from hideseek.generate import creatures, spyc
from hideseek.io.digests import digest_bytes
from hideseek.io.files import read_json
from hideseek.spyc.scenes import Scene
from running import last_message, run
from stand_in import SIGNATURE, TOKEN, StandIn

MISSIONS = 50
# The last step before the models: it lists each picture's content.
SCENES = "results/work/spyc/scenes.json"
TRIAL_SCENES = "results/work/spyc/partial_every_16/scenes.json"


def files_of(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.*")}


def planned(output):
    """The rules in a run's table of jobs."""
    return set(re.findall(r"^(\w+) +\d+$", output, re.MULTILINE)) - {"total"}


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    with StandIn() as server:
        for name, value in server.environment(tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        server.needs_token = True
        yield server


def test_from_a_trial_through_a_failed_download_to_a_damaged_file(hosts, tmp_path):
    spyc.write_tables(tmp_path, test_rows=MISSIONS, training_rows=100)
    hosts.publish("timmor/ofia2026", files_of(tmp_path / "data"))
    pictures = {f"images/test_{number:04}.png": bytes([number]) for number in range(MISSIONS)}
    names = list(pictures)
    revision = hosts.commit(pictures)
    work = tmp_path / "work"

    outputs = [run(work, TRIAL_SCENES, every=16, teaching_scenes=20)]
    assert hosts.pictures_sent() == [*names[:20], names[32], names[48]]
    assert "22 files of OlympiadesIA/OFIA2026" in outputs[0]
    assert read_json(work / "results/spyc/downloaded_tables.json")["revision"] == 1
    assert read_json(work / "results/spyc/downloaded_pictures.json")["revision"] == revision

    # Refused at its first file, it leaves the folder just as the trial did.
    hosts.faults[names[20]] = [403]
    outputs.append(run(work, SCENES, fails=True, every=1))
    assert "hf auth login" in last_message(outputs[-1])

    outputs.append(run(work, SCENES, every=1))
    assert sorted(hosts.pictures_sent()) == names
    digests = [Scene(*scene).digest for scene in read_json(work / SCENES)]
    assert digests == [*map(digest_bytes, pictures.values())]

    # The clients asked for nothing but the data, of no other host, and reported no usage.
    ours = ("/storage/", "/v1/datasets.", "/api/datasets/OlympiadesIA/", "/datasets/OlympiadesIA/")
    assert all(address.startswith(ours) for address in hosts.asked)
    products = {word.partition("/")[0] for agent in hosts.agents for word in agent.split()}
    assert products == {"kagglehub", "unknown", "hf_hub", "python"}

    # Whole data is neither fetched nor indexed again, not even for a trial.
    assert planned(run(work, TRIAL_SCENES, "--dry-run", every=16)) == {"spyc_scenes"}

    damaged = work / "downloads/spyc/huggingface" / names[3]
    damaged.write_bytes(b"x")
    assert "spyc_download_pictures" in planned(run(work, SCENES, "--dry-run", every=1))

    kept = b"".join(file.read_bytes() for file in work.rglob("*") if file.is_file())
    assert not re.search(f"{TOKEN}|{SIGNATURE}".encode(), kept + "".join(outputs).encode())
    assert "Traceback" not in "".join(outputs)


def test_creatures_data_is_fetched_and_repaired_without_snakemakes_records(hosts, tmp_path):
    creatures.write_dataset(tmp_path, images=5)
    hosts.publish("someone/static", files_of(tmp_path / "data"))
    work = tmp_path / "work"
    run(work, "creatures_index", creatures_data="someone/static")
    assert read_json(work / "results/creatures/downloaded.json")["name"] == "someone/static"

    shutil.rmtree(work / ".snakemake")
    lost = next(work.glob("downloads/**/*.csv"))
    lost.unlink()
    run(work, "creatures_download", creatures_data="someone/static")
    assert lost.exists()


def test_table_targets_need_only_kaggle_and_generated_data_never_stands_in(hosts, tmp_path):
    output = run(tmp_path, "spyc_identity", "spyc_cv", "-p", fails=True, every=1)
    assert {rule for rule in planned(output) if "download" in rule} == {"spyc_download_tables"}
    assert "Cannot fetch timmor/ofia2026 from Kaggle" in last_message(output)
    assert not list(tmp_path.rglob("*.csv"))
