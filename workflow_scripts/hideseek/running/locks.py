"""Detects whether the run that left a lock is still alive.

The system releases a file lock when its process ends, however it ends. So every run holds a shared
lock, and a run that can take it exclusively is the only one alive in the working folder.
"""

import fcntl
import os
import socket
import time
from pathlib import Path

import psutil

from hideseek.errors import UserError
from hideseek.io.terminal import say

CLUSTER = "a cluster"


class RunLock:
    """This run's shared lock on the working folder's lock file, which lists every run's host."""

    def __init__(self, snakemake_folder: Path) -> None:
        snakemake_folder.mkdir(parents=True, exist_ok=True)
        self._path = snakemake_folder / "hideseek.lock"
        self._locks, self._scripts = snakemake_folder / "locks", snakemake_folder / "scripts"
        # It stays open until the process ends.
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
        self._has_joined = False
        self._claimed: set[Path] = set()

    def join(self) -> None:
        """Takes the shared lock, after removing any Snakemake locks that a dead run left."""
        if self._has_joined:
            return
        host = socket.gethostname()
        if _lock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB):
            _wait_for_jobs(self._scripts)
            places = set(self._path.read_text().splitlines())
            # Not every shared file system shows one host's locks to another, and a cluster may
            # still have jobs in its queue.
            if not (locks := list(self._locks.glob("*"))):
                os.truncate(self._descriptor, 0)
            elif elsewhere := " and ".join(sorted(places - {host})):
                raise UserError(
                    f"A run on {elsewhere} holds a lock. Once all its jobs have ended: --unlock"
                )
            elif places:
                for lock in locks:
                    lock.unlink()
                os.truncate(self._descriptor, 0)
                say("The last run here was killed. Its lock is removed.")
        _lock(self._descriptor, fcntl.LOCK_SH)
        self.note(host)
        self._has_joined = True

    def note(self, place: str) -> None:
        """Adds a host to the lock file."""
        os.write(self._descriptor, f"{place}\n".encode())

    def claim(self, folders: set[Path]) -> None:
        """Keeps other runs from writing to these folders until this process ends."""
        for folder in folders - self._claimed:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = folder.with_name(f".{folder.name}.lock")
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
            if _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB) is False:
                raise UserError(
                    f"Another run has locked {folder.absolute()}, and is writing to it. Wait for "
                    "it to end, or use another folder: --config results=FOLDER"
                )
            self._claimed.add(folder)


def _lock(descriptor: int, kind: int) -> bool | None:
    """Returns False if another process holds it, and None on a file system without locks."""
    try:
        fcntl.flock(descriptor, kind)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _wait_for_jobs(scripts: Path) -> None:
    """Waits for the jobs of a killed run. They are not stopped, since their work is cached."""
    if jobs := _jobs_from(scripts):
        say(f"Waiting for the jobs of a killed run. To stop them: kill {' '.join(jobs)}")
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
