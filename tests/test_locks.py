import socket

import pytest

from hideseek.errors import UserError
from hideseek.running.locks import CLUSTER, RunLock, claim


@pytest.mark.parametrize(
    ("places", "is_removed"),
    [
        ([socket.gethostname()] * 2, True),
        ([socket.gethostname(), "another host"], False),
        ([socket.gethostname(), CLUSTER], False),
        ([], False),  # Another workflow's lock.
    ],
)
def test_a_lock_is_removed_only_if_its_run_never_left_this_host(tmp_path, places, is_removed):
    (tmp_path / "locks").mkdir()
    (tmp_path / "locks/0.output.lock").touch()
    (tmp_path / "runs").write_text("".join(f"{place}\n" for place in places))
    RunLock(tmp_path / "runs").join(tmp_path / "locks", tmp_path / "scripts")
    assert (tmp_path / "locks").exists() != is_removed


def test_a_run_that_ended_well_elsewhere_is_forgotten(tmp_path):
    (tmp_path / "runs").write_text(f"another host\n{CLUSTER}\n")
    RunLock(tmp_path / "runs").join(tmp_path / "locks", tmp_path / "scripts")
    assert (tmp_path / "runs").read_text() == f"{socket.gethostname()}\n"


def test_two_runs_may_write_to_different_folders_only(tmp_path):
    claim([tmp_path / "spyc"])
    claim([tmp_path / "creatures"])
    with pytest.raises(UserError, match=r"Another run is writing to .*spyc"):
        claim([tmp_path / "spyc"])
