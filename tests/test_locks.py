import socket

import pytest

from hideseek.errors import UserError
from hideseek.running.locks import CLUSTER, RunLock

HOST = socket.gethostname()


def left_by(places, folder):
    """Returns the lock file that killed runs in these places have left."""
    (folder / "hideseek.lock").write_text("".join(f"{place}\n" for place in places))
    (folder / "locks").mkdir()
    (folder / "locks/0.output.lock").touch()
    return folder / "locks/0.output.lock"


@pytest.mark.parametrize(("places", "is_ours"), [([HOST, HOST], True), ([], False)])
def test_a_dead_runs_lock_is_removed_but_not_another_workflows(tmp_path, places, is_ours):
    lock = left_by(places, tmp_path)
    RunLock(tmp_path).join()
    assert lock.exists() != is_ours


@pytest.mark.parametrize("place", ["another host", CLUSTER])
def test_a_run_that_left_this_host_stops_the_next(tmp_path, place):
    lock = left_by([HOST, place], tmp_path)
    with pytest.raises(UserError, match=f"A run on {place} holds a lock.*--unlock"):
        RunLock(tmp_path).join()
    assert lock.exists()


def test_a_run_that_ended_well_elsewhere_is_forgotten(tmp_path):
    left_by(["another host", CLUSTER], tmp_path).unlink()
    RunLock(tmp_path).join()
    assert (tmp_path / "hideseek.lock").read_text() == f"{HOST}\n"


def test_two_runs_may_write_to_different_folders_only(tmp_path):
    first, second = RunLock(tmp_path), RunLock(tmp_path)
    first.claim({tmp_path / "spyc"})
    first.claim({tmp_path / "spyc"})
    second.claim({tmp_path / "creatures"})
    with pytest.raises(UserError, match=r"Another run has locked .*spyc"):
        second.claim({tmp_path / "spyc"})
