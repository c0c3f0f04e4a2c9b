"""The exception for a user's mistake, and helpers that format its message."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Every job imports this module, and few need pydantic.
    from pydantic import ValidationError


class UserError(Exception):
    """Shown as one message without a traceback, so it must name the cause and the remedy."""


def listing(items: Iterable[object], most: int = 10) -> str:
    """Joins items with commas, as in 'a, b and 3 more'."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def describe_invalid(error: "ValidationError") -> str:
    return "\n".join(
        f"  {'.'.join(map(str, problem['loc'])) or 'as a whole'}: {problem['msg']}"
        for problem in error.errors()
    )
