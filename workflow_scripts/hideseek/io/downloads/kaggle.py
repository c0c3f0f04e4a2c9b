"""A Kaggle data set, or a competition's data.

kagglehub's `dataset_download` unpacks without a limit and does not tell the version, so the calls
that it makes are made here.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from kagglehub.clients import build_kaggle_client, download_file
from kagglehub.exceptions import DataCorruptionError
from kagglehub.handle import ResourceHandle, parse_dataset_handle
from kagglesdk import kaggle_env
from kagglesdk.competitions.types.competition_api_service import ApiDownloadDataFilesRequest
from kagglesdk.datasets.types.dataset_api_service import (
    ApiDownloadDatasetRequest,
    ApiGetDatasetRequest,
)

from hideseek.io.downloads.addresses import SPYC_BY_HAND, SPYC_ON_KAGGLE
from hideseek.io.downloads.retry import SECONDS_TO_ANSWER, Host, WrongBytes, with_retries
from hideseek.io.downloads.store import open_store, require_space
from hideseek.io.downloads.unpacking import unpack
from hideseek.io.names import ANY_SUFFIX

log = logging.getLogger(__name__)

COMPETITION = "competitions/"


def fetch_from_kaggle(handle: str, folder: str) -> dict[str, Any]:
    """Says what the folder holds. If it is whole already, the host is not asked."""
    host = _host(handle)
    with open_store(folder) as store:
        version = store.pinned(lambda: with_retries(host, partial(_version, handle)))
        if not store.has(handle):
            log.info("Fetching %s from Kaggle into %s", handle, folder)
            archive = store.draft(handle)
            with_retries(host, partial(_download, handle, version, archive))
            try:
                store.put(handle, unpack(archive, f"{handle}.zip", store.scratch(), ANY_SUFFIX))
            finally:
                # Even if it would not unpack: kagglehub takes a draft of full length on trust.
                archive.unlink()
        return {
            "host": host.name,
            "name": handle,
            "revision": version,
            "files": len(store.files(handle)),
            "content": store.content_digest(handle),
        }


def _host(handle: str) -> Host:
    page = handle if handle.startswith(COMPETITION) else f"datasets/{handle}"
    access = (
        f"Check that you can open https://www.kaggle.com/{page}, and accept any rules there. "
        "Then create an API token at https://www.kaggle.com/settings, and save it as "
        "~/.kaggle/access_token or put it in the variable KAGGLE_API_TOKEN."
    )
    as_a_path = f"If you meant a folder, {Path(handle).absolute()} does not exist."
    return Host("Kaggle", handle, access, SPYC_BY_HAND if handle == SPYC_ON_KAGGLE else as_a_path)


@contextmanager
def _client() -> Iterator[Any]:
    # kagglehub's own variable for another server, which it has stopped passing on to kagglesdk.
    if endpoint := os.environ.get("KAGGLE_API_ENDPOINT"):
        kaggle_env._env_to_endpoint[kaggle_env.get_env()] = endpoint
    with build_kaggle_client() as client:
        # kagglesdk has no timeout, and no setting for one.
        session = client.http_client()._session
        session.send = partial(session.send, timeout=SECONDS_TO_ANSWER)
        yield client


def _version(handle: str) -> int | None:
    if handle.startswith(COMPETITION):
        return None  # A competition's data has no versions.
    if version := parse_dataset_handle(handle).version:
        return version
    request = ApiGetDatasetRequest()
    request.owner_slug, request.dataset_slug = handle.split("/")
    with _client() as client:
        return client.datasets.dataset_api_client.get_dataset(request).current_version_number


def _download(handle: str, version: int | None, archive: Path) -> None:
    with _client() as client, _ask_for_archive(client, handle, version) as response:
        require_space(archive.parent, int(response.headers.get("Content-Length", 0)))
        try:
            download_file(response, str(archive), ResourceHandle())
        except DataCorruptionError:
            raise WrongBytes("the archive") from None


def _ask_for_archive(client: Any, handle: str, version: int | None) -> Any:
    if handle.startswith(COMPETITION):
        request = ApiDownloadDataFilesRequest()
        request.competition_name = handle.removeprefix(COMPETITION)
        return client.competitions.competition_api_client.download_data_files(request)
    request = ApiDownloadDatasetRequest()
    request.owner_slug, request.dataset_slug = handle.split("/")[:2]
    request.dataset_version_number = version
    return client.datasets.dataset_api_client.download_dataset(request)
