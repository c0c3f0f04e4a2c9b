"""The scenes to search: listing them, and working through one shard of them."""

import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hideseek.errors import UserError
from hideseek.io.files import read_json, write_json
from hideseek.io.parallel import MAX_THREADS, Result, in_parallel
from hideseek.io.pictures import Picture, UnreadableError, content_digests
from hideseek.io.sources import Source
from hideseek.io.terminal import with_progress
from hideseek.spyc.index import MissionIndex

log = logging.getLogger(__name__)

TOLERANCE = 100  # A point is right within this many pixels of the agent's centre, along each axis.


class Scene(NamedTuple):
    mission: str  # The id's key.
    id: str
    file: str | None  # None where the picture is missing.
    digest: str | None


def list_scenes(source: Source, index: MissionIndex, every: int, cache: Path) -> list[Scene]:
    chosen = list(index["pictures"].items())[::every]
    digests = content_digests(source, [file for _, file in chosen if file], cache)
    return [
        Scene(key, index["ids"][key], file, digests[file] if file else None) for key, file in chosen
    ]


def map_shard(snakemake: Any, work: Callable[[str, Picture], Result]) -> dict[str, Result]:
    """Returns each mission's result, and names unreadable pictures in the job's `problems` file."""
    source, problems = Source(snakemake.params.data, "spyc_data"), []
    scenes = [Scene(*scene) for scene in read_json(snakemake.input.scenes)]
    own = scenes[int(snakemake.wildcards.shard) :: snakemake.params.shards]

    def attempt(scene: Scene) -> dict[str, Result]:
        if scene.file is None:
            problems.append(f"{source.location} has no picture for {scene.id}. Add it.")
            return {}
        started = time.monotonic()
        try:
            result = work(scene.mission, Picture(source, scene.file, scene.digest))
        except UnreadableError as error:
            problems.append(str(error))
            return {}
        log.debug("%.3f s for %s", time.monotonic() - started, scene.file)
        return {scene.mission: result}

    results: dict[str, Result] = {}
    attempts = in_parallel(attempt, own, min(snakemake.threads, MAX_THREADS))
    for result in with_progress(attempts, len(own)):
        results |= result
    write_json(problems, snakemake.output.problems)
    return results


def require_all_pictures(problem_files: Iterable[str]) -> None:
    """Raises one error that names the unreadable pictures of all shards."""
    problems = []
    for file in problem_files:
        if found := read_json(file):
            problems += found
            # So that the shard is tried again even if no file changes: the cause may be temporary.
            Path(file).unlink()
    if problems:
        raise UserError(
            "No submission was written, because these pictures could not be searched. The others "
            "are done and cached. Mend these and run again.\n  " + "\n  ".join(sorted(problems))
        )
