"""Telling a dead run from a live one.

The system releases a file lock when its process ends, however it ends. So every run holds a shared
one, and a run that can have it to itself is the only one alive in the working folder.
"""

import fcntl
import os
import shutil
import socket
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

from hideseek.errors import UserError

CLUSTER = "a cluster"


class RunLock:
    """This run's place among a working folder's runs. The file lists where they have worked."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._descriptor = os.open(path, os.O_RDWR | os.O_APPEND)  # Open until the process ends.

    def join(self, locks: Path, scripts: Path) -> None:
        """Removes the folder `locks` if its run is surely dead. Jobs run from `scripts`."""
        host = socket.gethostname()
        if _lock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB):
            _wait_for_jobs(scripts)
            places = set(self._path.read_text().splitlines())
            # Not every shared file system shows one host's locks to another, and a cluster may
            # still have jobs in its queue.
            if any(locks.glob("*")) and places == {host}:
                shutil.rmtree(locks)
                _say("The last run here was killed. Its lock is removed.")
            if not any(locks.glob("*")):
                os.truncate(self._descriptor, 0)
            elif elsewhere := " and ".join(sorted(places - {host})):
                _say(f"A run on {elsewhere} holds a lock. Once all its jobs have ended: --unlock")
        _lock(self._descriptor, fcntl.LOCK_SH)
        self.note(host)

    def note(self, place: str) -> None:
        os.write(self._descriptor, f"{place}\n".encode())


def claim(folders: Iterable[Path]) -> None:
    """Keeps other runs from writing to these folders until this process ends."""
    for folder in folders:
        folder.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(
            folder.with_name(f".{folder.name}.lock"), os.O_RDWR | os.O_CREAT, 0o666
        )
        if _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB) is False:
            raise UserError(
                f"Another run is writing to {folder.absolute()}. Wait for it to end, "
                "or use another folder: --config results=FOLDER"
            )


def _lock(descriptor: int, kind: int) -> bool | None:
    """False if another process holds it, and None on a file system without locks."""
    try:
        fcntl.flock(descriptor, kind)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _wait_for_jobs(scripts: Path) -> None:
    """Jobs outlive a run that is killed alone. What they finish is cached, so none is stopped."""
    if jobs := _jobs_from(scripts):
        _say(f"Waiting for the jobs of a killed run. To stop them: kill {' '.join(jobs)}")
    while jobs:
        time.sleep(0.5)
        jobs = _jobs_from(scripts)


def _jobs_from(scripts: Path) -> list[str]:
    folder = f"{scripts.resolve()}/"
    return [
        str(process.pid)
        for process in psutil.process_iter(["cmdline"])
        if any(argument.startswith(folder) for argument in process.info["cmdline"] or [])
    ]


def _say(message: str) -> None:
    print(message, file=sys.stderr)
