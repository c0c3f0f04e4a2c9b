"""The pictures of a Hugging Face data set, at the revision that was first seen."""

import hashlib
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import HfApi, RepoFile, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, disable_progress_bars, paginate
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

from hideseek.io.downloads.retry import SECONDS_TO_ANSWER, Host, WrongBytes, with_retries
from hideseek.io.downloads.store import DownloadStore, inner_path, require_space, size_text
from hideseek.io.downloads.unpacking import archive_kind, unpack
from hideseek.io.names import PICTURE_SUFFIXES

log = logging.getLogger(__name__)

SECONDS_BETWEEN_REPORTS = 2


class Listed(NamedTuple):
    size: int
    git_id: str
    sha256: str | None  # Only large files have one.


class Repository:
    def __init__(self, name: str, store: DownloadStore, otherwise: str) -> None:
        access = (
            f"Check that you can open https://huggingface.co/datasets/{name}, and accept any "
            "conditions there. Then create a token at https://huggingface.co/settings/tokens, and "
            "give it to `hf auth login` or put it in the variable HF_TOKEN. If the data set has "
            f"been replaced since you first fetched from it, delete {store.folder}."
        )
        self.name, self.store = name, store
        self.host = Host("Hugging Face", name, access, otherwise)
        pin = store.pinned(partial(with_retries, self.host, self._look_up))
        self.revision: str = pin["revision"]
        self.files = {path: Listed(*listed) for path, listed in pin["files"].items()}

    def fetch(self, paths: Sequence[str]) -> None:
        """An archive's pictures go in a folder of its name, and the archive is not kept."""
        missing = [path for path in paths if not self.store.has(path)]
        if not missing:
            return
        total = sum(self.files[path].size for path in missing)
        arrived = sum(map(self.store.arrived, missing))
        # While an archive is unpacked, its pictures are there twice.
        twice = max((self.files[path].size for path in missing if archive_kind(path)), default=0)
        require_space(self.store.folder, total - arrived + twice)
        what = f"{len(missing)} files of {self.name}, {size_text(total)}"
        log.info("Fetching %s, from Hugging Face into %s", what, self.store.folder)
        disable_progress_bars()  # The client would draw one for each file.
        with tqdm(
            total=total,
            initial=arrived,
            unit="B",
            unit_scale=True,
            mininterval=SECONDS_BETWEEN_REPORTS,
        ) as progress:
            for path in missing:
                with_retries(self.host, partial(self._download, path, progress))
                self._shelve(path)

    def _look_up(self) -> dict[str, Any]:
        api = HfApi()
        revision = api.dataset_info(self.name, timeout=SECONDS_TO_ANSWER).sha
        # The request that `list_repo_tree` makes, which takes no timeout.
        tree = paginate(
            f"{api.endpoint}/api/datasets/{self.name}/tree/{revision}",
            params={"recursive": True},
            headers=build_hf_headers(),
            timeout=SECONDS_TO_ANSWER,
        )
        files = {
            inner_path(file.path, self.name): Listed(
                file.size, file.blob_id, file.lfs.sha256 if file.lfs else None
            )
            for file in (RepoFile(**entry) for entry in tree if entry["type"] == "file")
        }
        return {"revision": revision, "files": files}

    def _download(self, path: str, progress: tqdm) -> None:
        draft, arrived = self.store.draft(path), self.store.arrived(path)
        with draft.open("ab") as file:
            if arrived < self.files[path].size:
                # `hf_hub_download` would start afresh, and one archive may hold all the gigabytes.
                http_get(
                    hf_hub_url(self.name, path, repo_type="dataset", revision=self.revision),
                    CallbackIOWrapper(progress.update, file, "write"),
                    resume_size=arrived,
                    headers=build_hf_headers(),
                    displayed_filename=path,
                )
        if not _is_as_listed(draft, self.files[path]):
            progress.update(-self.store.arrived(path))
            draft.unlink()
            raise WrongBytes(path)

    def _shelve(self, path: str) -> None:
        draft = self.store.draft(path)
        if archive_kind(path):
            pictures = unpack(draft, path, self.store.scratch(), PICTURE_SUFFIXES)
            self.store.put(path, {f"{path}/{name}": file for name, file in pictures.items()})
            draft.unlink()
        else:
            self.store.put(path, {path: draft})


def _is_as_listed(file: Path, listed: Listed) -> bool:
    as_git_does = partial(hashlib.sha1, b"blob %d\0" % listed.size)
    with file.open("rb") as content:
        checksum = hashlib.file_digest(content, "sha256" if listed.sha256 else as_git_does)
    return checksum.hexdigest() == (listed.sha256 or listed.git_id)
