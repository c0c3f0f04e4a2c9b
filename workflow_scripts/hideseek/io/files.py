"""Writes files atomically, so that an interruption never leaves half of one."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hideseek.errors import UserError


class DamagedError(UserError, ValueError):
    """One of our own files cannot be read back, which can happen after a power cut."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write to, which is renamed to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(value: object, path: Path | str) -> None:
    with replacing(Path(path)) as draft:
        draft.write_text(json.dumps(value, indent=1), encoding="utf-8")


def read_json(path: Path | str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise DamagedError(f"{path} is damaged. Delete it and run again.") from error


def read_json_or_empty(path: Path | str) -> dict[str, Any]:
    """Returns an empty dictionary if the file is missing or damaged."""
    try:
        return read_json(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
