"""Downloads a Kaggle data set, or a competition's data.

kagglehub finds the credentials, and receives, resumes and verifies the archive. This module sends
the API requests, because kagglehub's have no timeout and ignore KAGGLE_API_ENDPOINT.
"""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

import kagglehub
import requests
from kagglehub.clients import download_file
from kagglehub.config import get_kaggle_credentials
from kagglehub.handle import ResourceHandle, parse_dataset_handle

from hideseek.io.digests import digest
from hideseek.io.downloads import SPYC_BY_HAND, SPYC_ON_KAGGLE
from hideseek.io.downloads.retry import SECONDS_TO_ANSWER, Host, with_retries
from hideseek.io.downloads.store import open_store, require_space
from hideseek.io.downloads.unpacking import unpack
from hideseek.io.names import ANY_SUFFIX

log = logging.getLogger(__name__)

COMPETITION = "competitions/"


def fetch_from_kaggle(handle: str, folder: str) -> dict[str, Any]:
    """Fills the folder, unless it is complete, and returns a summary of what it holds."""
    page = handle if handle.startswith(COMPETITION) else f"datasets/{handle}"
    access = (
        f"Check that you can open https://www.kaggle.com/{page}, and accept any rules there. "
        "Then create an API token at https://www.kaggle.com/settings, and save it as "
        "~/.kaggle/access_token or put it in the variable KAGGLE_API_TOKEN."
    )
    as_a_path = f"If you meant a folder, {Path(handle).absolute()} does not exist."
    host = Host("Kaggle", handle, access, SPYC_BY_HAND if handle == SPYC_ON_KAGGLE else as_a_path)
    with open_store(folder) as store:
        version = store.pinned(lambda: with_retries(host, partial(_version, handle)))
        if not store.has(handle):
            log.info("Fetching %s from Kaggle into %s", handle, folder)
            archive = store.draft(handle)
            with_retries(host, partial(_download, handle, version, archive))
            try:
                store.put(handle, unpack(archive, f"{handle}.zip", store.scratch(), ANY_SUFFIX))
            finally:
                # Also after a failure: kagglehub does not verify a partial file of full length.
                archive.unlink()
        checksums = store.checksums(handle)
    return host.record(version, len(checksums)) | {"content": digest(checksums)}


def _version(handle: str) -> int | None:
    if handle.startswith(COMPETITION):
        return None  # A competition's data has no versions.
    return parse_dataset_handle(handle).version or (
        _post("datasets.DatasetApiService/GetDataset", _slugs(handle))
        .json()
        .get("currentVersionNumber")
    )


def _download(handle: str, version: int | None, archive: Path) -> None:
    if handle.startswith(COMPETITION):
        method = "competitions.CompetitionApiService/DownloadDataFiles"
        fields: dict[str, Any] = {"competitionName": handle.removeprefix(COMPETITION)}
    else:
        method = "datasets.DatasetApiService/DownloadDataset"
        fields = _slugs(handle) | {"datasetVersionNumber": version}
    with _post(method, fields) as response:
        require_space(archive.parent, int(response.headers.get("Content-Length", 0)))
        download_file(response, str(archive), ResourceHandle())


def _slugs(handle: str) -> dict[str, Any]:
    return dict(zip(["ownerSlug", "datasetSlug"], handle.split("/"), strict=False))


def _post(method: str, fields: dict[str, Any]) -> requests.Response:
    endpoint = os.getenv("KAGGLE_API_ENDPOINT") or "https://api.kaggle.com"
    response = requests.post(
        f"{endpoint}/v1/{method}",
        json=fields,
        headers={"User-Agent": f"kagglehub/{kagglehub.__version__}"},
        auth=_authorise,
        stream=True,
        timeout=SECONDS_TO_ANSWER,
    )
    if response.ok and "application/json" in response.headers.get("Content-Type", ""):
        response.status_code = response.json().get("code", 200)  # An error may come as a success.
    response.raise_for_status()
    return response


def _authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
    credentials = get_kaggle_credentials()
    if credentials and credentials.api_key:
        request.headers["Authorization"] = f"Bearer {credentials.api_key}"
    elif credentials:
        request.prepare_auth((credentials.username, credentials.key))
    return request
