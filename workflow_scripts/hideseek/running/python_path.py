"""Lets jobs start from a Python whose path has a space.

Snakemake formats `sys.executable` into each script's command unquoted, and has no setting for it.
Quoting it outright would break those who use it as a path, Snakemake among them.
"""

import shlex
import sys


class _QuotedInCommands(str):
    """A path that is quoted when it is formatted into a command, and is plain everywhere else."""

    def __format__(self, specification: str) -> str:
        return shlex.quote(str(self))


def quote_pythons_path() -> None:
    if shlex.quote(sys.executable) != sys.executable:
        sys.executable = _QuotedInCommands(sys.executable)
