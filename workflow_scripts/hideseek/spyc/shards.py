"""Working through one shard's scenes, so that an unreadable picture stops no other."""

import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from hideseek.errors import UserError
from hideseek.io.files import read_json
from hideseek.io.parallel import MAX_THREADS, Result, in_parallel
from hideseek.io.pictures import Picture, UnreadableError
from hideseek.io.progress import with_progress
from hideseek.io.sources import Source
from hideseek.spyc.scenes import Scene

log = logging.getLogger(__name__)


class Shard:
    def __init__(self, source: Source, scenes: list[Scene], rows: slice, threads: int) -> None:
        self._source, self._own, self._threads = source, scenes[rows], threads
        self.problems: list[str] = []  # A message for each picture that could not be read.

    def map(self, work: Callable[[str, Picture], Result]) -> dict[str, Result]:
        """Returns each mission's result."""

        def attempt(scene: Scene) -> dict[str, Result]:
            if scene.file is None:
                self.problems.append(
                    f"{self._source.location} has no picture for {scene.id}. Add it."
                )
                return {}
            started = time.monotonic()
            try:
                result = work(scene.mission, Picture(self._source, scene.file, scene.digest))
            except UnreadableError as error:
                self.problems.append(str(error))
                return {}
            log.debug("%.3f s for %s", time.monotonic() - started, scene.file)
            return {scene.mission: result}

        results: dict[str, Result] = {}
        for result in with_progress(in_parallel(attempt, self._own, self._threads), len(self._own)):
            results |= result
        return results


def open_shard(data: str, scenes_file: str, number: str, shards: int, threads: int) -> Shard:
    scenes = [Scene(*scene) for scene in read_json(scenes_file)]
    return Shard(
        Source(data, "spyc_data"),
        scenes,
        slice(int(number), None, shards),
        min(threads, MAX_THREADS),
    )


def require_all_pictures(problem_files: Iterable[str]) -> None:
    problems = []
    for file in problem_files:
        if found := read_json(file):
            problems += found
            # So that the shard is tried again even if no file changes: the cause may be passing.
            Path(file).unlink()
    if problems:
        raise UserError(
            "No submission was written, because these pictures could not be searched. The others "
            "are done and cached. Mend these and run again.\n  " + "\n  ".join(sorted(problems))
        )
