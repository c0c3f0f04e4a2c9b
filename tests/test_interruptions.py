"""Ctrl-C, SIGKILL and a full disk in every job of a run, one after the other."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest

from hideseek.generate import creatures
from project import small_run
from running import last_message, run, start, wait_until

pytestmark = pytest.mark.interruptions


@pytest.fixture(scope="module", params=["creatures", "spyc"])
def problem(request, tmp_path_factory, tiny_model):
    """The target, its settings, and the tables that an unbroken run writes."""
    folder = tmp_path_factory.mktemp(request.param)
    config = {f"{request.param}_data": folder / "data", "cores": 1}
    if request.param == "creatures":
        creatures.write_dataset(folder, images=40, settings=replace(creatures.HARD, examples=1))
        config |= {"creatures_shards": 1}
    else:
        config |= small_run(folder, tiny_model, scenes=4) | {"teaching_scenes": 3}
    target = f"{request.param}_submission"
    run(folder, target, **config)
    assert "submission.csv" in tables(folder)
    return target, config, tables(folder)


def tables(folder):
    return {file.name: file.read_bytes() for file in folder.glob("results/**/*.csv")}


def check_each_job_resumes(folder, problem, interruption):
    """Runs again and again, each time up to a job that has not begun before. Gives the outputs."""
    target, config, expected = problem
    begun, outputs = set(), []

    def new_logs():
        return set(folder.glob("results/logs/*.log")) - begun

    while True:
        process = start(folder, target, **config)
        wait_until(lambda process=process: new_logs() or process.poll() is not None)
        if process.poll() is not None:
            break
        begun.update(new_logs())
        with interruption(process):
            outputs.append(process.communicate()[0])

    assert process.returncode == 0, process.communicate()[0]
    assert len(outputs) >= 6
    assert tables(folder) == expected
    return outputs


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_a_signal(tmp_path, problem, sent):
    @contextmanager
    def send(process):
        os.killpg(process.pid, sent)
        yield

    assert "Traceback" not in "".join(check_each_job_resumes(tmp_path, problem, send))


@pytest.fixture
def small_disk(tmp_path):
    if not shutil.which("unshare") or os.geteuid() != 0:
        pytest.skip("Mounting a disk takes Linux and `make test-interruptions`.")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", tmp_path], check=True)
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@contextmanager
def filled(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(2**20)):
            pass
    yield
    (disk / "filler").unlink()


def test_a_full_disk(small_disk, problem):
    @contextmanager
    def fill(process):
        os.killpg(process.pid, signal.SIGSTOP)
        with filled(small_disk):
            os.killpg(process.pid, signal.SIGCONT)
            yield

    target, config, _ = problem
    with filled(small_disk):
        from_the_start = run(small_disk, target, fails=True, **config)
    for output in [from_the_start, *check_each_job_resumes(small_disk, problem, fill)]:
        assert last_message(output).startswith("The disk is full"), output
        assert "Traceback" not in output, output
