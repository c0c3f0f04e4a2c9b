"""Snakemake writes Python's path into each job's command unquoted, which fails on a space."""

import shlex
import sys


class _QuotedInCommands(str):
    """A path that is quoted when it is formatted into a command, and is plain everywhere else."""

    def __format__(self, specification: str) -> str:
        return shlex.quote(str(self))


def quote_pythons_path() -> None:
    if shlex.quote(sys.executable) != sys.executable:
        sys.executable = _QuotedInCommands(sys.executable)
