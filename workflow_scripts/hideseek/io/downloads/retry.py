"""Retries failed requests, and turns a lasting failure into a message with a remedy.

A client's own error text is never shown: it can hold a token or a signed address.
"""

import json
import logging
import re
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import requests
from huggingface_hub.utils import httpx
from kagglehub.exceptions import DataCorruptionError

from hideseek.errors import UserError

log = logging.getLogger(__name__)
Result = TypeVar("Result")

SECONDS_TO_ANSWER = 30  # The longest silence, however long the whole reply takes.
TRIES = 3
TRIES_WHEN_LIMITED = 12
DEFAULT_WAIT, MAX_WAIT = 60, 3600  # Seconds, under a rate limit.
# The clients raise ValueError for credentials that they cannot read or send.
FAILURES = (requests.RequestException, httpx.HTTPError, DataCorruptionError, ValueError)


class Host(NamedTuple):
    name: str
    data: str  # The data set's name.
    access: str  # How to get access, if the host refuses.
    otherwise: str  # How to get the data without this host.

    def record(self, revision: object, files: int) -> dict[str, Any]:
        return {"host": self.name, "name": self.data, "revision": revision, "files": files}


class Failure(NamedTuple):
    cause: str
    remedy: str = "Run again later. What has arrived is kept."
    tries: int = TRIES
    wait: int = 0  # Seconds before the next try, if the host says.


def with_retries(
    host: Host, request: Callable[[], Result], arrived: Callable[[], int] = lambda: 0
) -> Result:
    """Returns the request's result. The count of tries restarts when more bytes arrive."""
    tries: Counter[tuple[str, int]] = Counter()
    most = 0
    while True:
        try:
            return request()
        except FAILURES as error:
            failure = _diagnose(host, error)
        most = max(most, arrived())
        key = failure.cause, most
        tries[key] += 1
        if tries[key] >= failure.tries or failure.wait > MAX_WAIT:
            raise UserError(
                f"Cannot fetch {host.data} from {host.name}: {failure.cause}.\n{failure.remedy}\n"
                f"{host.otherwise}"
            )
        seconds = failure.wait or 2 ** tries[key]
        log.info("%s: %s. Trying again in %d s.", host.name, failure.cause, seconds)
        time.sleep(seconds)


def _diagnose(host: Host, error: Exception) -> Failure:
    if (response := getattr(error, "response", None)) is not None:
        status, headers = response.status_code, response.headers
        if status in (401, 403, 404):  # Both hosts may answer 404 for data that is private.
            return Failure(f"it is refused or not there (HTTP {status})", host.access, tries=1)
        if status != 429:
            return Failure(f"the server reports an error (HTTP {status})")
        limit = headers.get("RateLimit") or headers.get("Retry-After", "")
        asked = re.search(r"(?:^|\bt=)(\d+)", limit)  # As in `"api";r=0;t=40`, or just `40`.
        wait = int(asked[1]) + 1 if asked else DEFAULT_WAIT
        return Failure("too many requests", tries=TRIES_WHEN_LIMITED, wait=wait)
    if isinstance(error, DataCorruptionError):
        return Failure("a file arrived damaged")
    is_garbled_reply = isinstance(error, json.JSONDecodeError)
    if isinstance(error, ValueError | httpx.LocalProtocolError) and not is_garbled_reply:
        return Failure("your credentials are not well formed", host.access, tries=1)
    return Failure(
        f"there is no connection, or it broke off ({type(error).__name__})",
        "Check the network and any proxy, and run again. What has arrived is kept.",
    )
