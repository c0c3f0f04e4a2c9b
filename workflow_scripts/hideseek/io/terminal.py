"""Prints to a terminal whose last line may hold a progress bar, or to a pipe that may be closed."""

import os
import sys
from contextlib import suppress


def is_terminal() -> bool:
    return sys.stderr.isatty() and os.getenv("TERM") != "dumb"


def line_width() -> int:
    """Returns the width without the last column, since filling that would start a new line."""
    return (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1


def wipe() -> str:
    """Returns the text that empties the line. A notebook's shell knows no escape code for that."""
    return f"\r{' ' * line_width()}\r" if is_terminal() else ""


def say(text: str) -> None:
    """Prints a line to standard error. A full disk or a closed pipe must not stop a run."""
    with suppress(OSError):
        print(f"{wipe()}{text}", file=sys.stderr, flush=True)


def release_closed_pipes() -> None:
    """Discards output that cannot be written, or Python would exit with an error and status 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
