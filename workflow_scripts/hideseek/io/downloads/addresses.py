"""Names the official data sets, and tells a Kaggle handle from a path."""

import re
from pathlib import Path

SPYC_ON_KAGGLE = "timmor/ofia2026"
SPYC_ON_HUGGING_FACE = "OlympiadesIA/OFIA2026"
SPYC_BY_HAND = "You can also download the data yourself, and add: --config spyc_data=FOLDER"

NAME = r"\w[\w-]*"
HANDLE = re.compile(rf"competitions/{NAME}|{NAME}/{NAME}(/versions/\d+)?", re.ASCII)
# Settings are normalised as paths, which leaves one slash after 'https:'.
PAGE = re.compile(r"(?:https?:/+)?(?:www\.)?kaggle\.com/(?:datasets/)?(.*)")


def kaggle_handle(location: str | None) -> str | None:
    """Returns the handle in a setting or in a page's address, and None for a path."""
    if location is None:
        return None
    if page := PAGE.fullmatch(location):
        handle = HANDLE.match(page[1])
    elif Path(location.partition("/")[0]).exists():
        return None  # Even a mistyped path inside a folder of the user's is not sent to Kaggle.
    else:
        handle = HANDLE.fullmatch(location)
    return handle[0] if handle else None


def folder_name(handle: str) -> str:
    return handle.replace("/", ".")  # No handle has a full stop, so no two share a folder.
