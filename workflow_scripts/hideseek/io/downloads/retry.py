"""Asking a host again while that may help, and saying what to do when it does not.

A client's own error text is never shown: it can hold a token or a signed address.
"""

import itertools
import json
import logging
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import requests
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import httpx, parse_ratelimit_headers

from hideseek.errors import UserError

log = logging.getLogger(__name__)
Result = TypeVar("Result")

SECONDS_TO_ANSWER = 30  # The longest silence, however long the whole reply takes.
TRIES = 3
TRIES_WHEN_LIMITED = 12
USUAL_LIMIT = 60  # Seconds, where the host does not say.
LONGEST_WAIT = 3600
RESUME = "What has arrived is kept."


class WrongBytes(Exception):
    """What arrived does not have the checksum that the host gave."""


class Host(NamedTuple):
    name: str
    data: str  # What is asked for.
    access: str  # What to do when it is refused.
    otherwise: str  # How to do without this host.


class Setback(NamedTuple):
    cause: str
    remedy: str
    tries: int = 1
    seconds: float = 0  # Before the next try, if the host says.


def with_retries(host: Host, request: Callable[[], Result]) -> Result:
    for tries in itertools.count(1):
        try:
            return request()
        # ValueError is what the clients raise for credentials that they cannot read or send.
        except (
            requests.RequestException,
            httpx.HTTPError,
            OfflineModeIsEnabled,
            WrongBytes,
            ValueError,
        ) as error:
            setback = _setback(host, error)
        if tries >= setback.tries or setback.seconds > LONGEST_WAIT:
            break
        seconds = setback.seconds or 2**tries
        log.info("%s: %s. Trying again in %d s.", host.name, setback.cause, seconds)
        time.sleep(seconds)
    raise UserError(
        f"Cannot fetch {host.data} from {host.name}: {setback.cause}.\n{setback.remedy}\n"
        f"{host.otherwise}"
    )


def _setback(host: Host, error: Exception) -> Setback:
    later = f"Run again later. {RESUME}"
    response = getattr(error, "response", None)
    status = 0 if response is None else response.status_code
    if status == 429:
        return Setback("too many requests", later, TRIES_WHEN_LIMITED, _asked_wait(response))
    if status in (401, 403, 404):  # Both hosts may answer 404 for data that is private.
        return Setback(f"it is refused or not there (HTTP {status})", host.access)
    if status:
        return Setback(f"the host has a fault (HTTP {status})", later, TRIES)
    if isinstance(error, WrongBytes):
        return Setback(f"{error} arrived damaged", later, TRIES)
    if isinstance(error, OfflineModeIsEnabled):
        return Setback("HF_HUB_OFFLINE is set", "Unset it and run again.")
    is_garbled_reply = isinstance(error, json.JSONDecodeError)
    if isinstance(error, ValueError | httpx.LocalProtocolError) and not is_garbled_reply:
        return Setback("your credentials are not well formed", host.access)
    return Setback(
        f"there is no connection, or it broke off ({type(error).__name__})",
        f"Check the network and any proxy, and run again. {RESUME}",
        TRIES,
    )


def _asked_wait(response: Any) -> float:
    if limit := parse_ratelimit_headers(response.headers):
        return limit.reset_in_seconds + 1
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) + 1 if seconds.isdecimal() else USUAL_LIMIT
