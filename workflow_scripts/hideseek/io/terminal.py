"""The terminal's last line holds a progress bar, which any process wipes before it prints."""

import os
import sys


def is_terminal() -> bool:
    return sys.stderr.isatty() and os.getenv("TERM") != "dumb"


def line_width() -> int:
    """Leaves the last column free, since filling it would start a new line."""
    return (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1


def wipe() -> str:
    """Returns the text that empties the line. A notebook's shell knows no escape code for that."""
    return f"\r{' ' * line_width()}\r" if is_terminal() else ""
