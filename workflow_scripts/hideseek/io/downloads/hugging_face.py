"""Downloads files of a Hugging Face data set, at the revision that was first seen."""

import hashlib
import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import huggingface_hub as hub
from huggingface_hub.utils import build_hf_headers, httpx
from kagglehub.exceptions import DataCorruptionError
from tqdm import tqdm

from hideseek.errors import UserError
from hideseek.io.downloads.retry import SECONDS_TO_ANSWER, Host, with_retries
from hideseek.io.downloads.store import DownloadStore, inner_path, require_space, size_text
from hideseek.io.downloads.unpacking import archive_kind, unpack
from hideseek.io.names import PICTURE_SUFFIXES

log = logging.getLogger(__name__)


class Repository:
    """A data set's file list at the pinned revision. `otherwise` is advice for error messages."""

    def __init__(self, name: str, store: DownloadStore, otherwise: str) -> None:
        access = (
            f"Check that you can open https://huggingface.co/datasets/{name}, and accept any "
            "conditions there. Then create a token at https://huggingface.co/settings/tokens, and "
            "give it to `hf auth login` or put it in the variable HF_TOKEN. If the data set has "
            f"been replaced since you first fetched from it, delete {store.folder}."
        )
        self.name, self.store = name, store
        self.host = Host("Hugging Face", name, access, otherwise)
        hooks = {"request": [self._before_request]}
        hub.set_client_factory(partial(httpx.Client, event_hooks=hooks, follow_redirects=True))
        pin = store.pinned(partial(with_retries, self.host, self._look_up))
        self.revision: str = pin["revision"]
        # Each path has its size, its git id and, if the file is large, its SHA-256.
        self.files: dict[str, tuple[int, str, str | None]] = pin["files"]

    def fetch(self, paths: Sequence[str]) -> None:
        """Fetches the missing files. An archive becomes a folder with its pictures."""
        sizes = {path: self.files[path][0] for path in paths if not self.store.has(path)}
        if not sizes:
            return
        total, arrived = sum(sizes.values()), sum(map(self.store.arrived, sizes))
        # While an archive is unpacked, its pictures are there twice.
        twice = max((size for path, size in sizes.items() if archive_kind(path)), default=0)
        require_space(self.store.folder, total - arrived + twice)
        what = f"{len(sizes)} files of {self.name}, {size_text(total)}"
        log.info("Fetching %s, from Hugging Face into %s", what, self.store.folder)
        with tqdm(total=total, initial=arrived, unit="B", unit_scale=True, mininterval=2) as bar:
            for path in sizes:
                download = partial(self._download, path, bar)
                with_retries(self.host, download, partial(self.store.arrived, path))
                draft = self.store.draft(path)
                if archive_kind(path):
                    files = unpack(draft, path, self.store.scratch(), PICTURE_SUFFIXES)
                    self.store.put(path, {f"{path}/{name}": file for name, file in files.items()})
                    draft.unlink()
                else:
                    self.store.put(path, {path: draft})

    def _before_request(self, request: httpx.Request) -> None:
        if hub.is_offline_mode():
            raise UserError(f"Cannot fetch {self.name}: HF_HUB_OFFLINE is set. Unset it.")
        # Some of the client's calls take no timeout.
        request.extensions["timeout"] = httpx.Timeout(SECONDS_TO_ANSWER).as_dict()

    def _look_up(self) -> dict[str, Any]:
        api = hub.HfApi()
        revision = api.dataset_info(self.name).sha
        tree = api.list_repo_tree(self.name, recursive=True, revision=revision, repo_type="dataset")
        files = {
            inner_path(f.path, self.name): (f.size, f.blob_id, f.lfs and f.lfs.sha256)
            for f in tree
            if isinstance(f, hub.RepoFile)
        }
        return {"revision": revision, "files": files}

    def _download(self, path: str, bar: tqdm) -> None:
        """Resumes a partial file and verifies it. `hf_hub_download` would start again from zero."""
        size, git_id, sha256 = self.files[path]
        url = hub.hf_hub_url(self.name, path, repo_type="dataset", revision=self.revision)
        with self.store.draft(path).open("a+b") as draft:
            if (start := draft.tell()) < size:
                headers = build_hf_headers() | ({"Range": f"bytes={start}-"} if start else {})
                with hub.get_session().stream("GET", url, headers=headers) as response:
                    if response.raise_for_status().status_code != httpx.codes.PARTIAL_CONTENT:
                        bar.update(-start)
                        draft.truncate(0)
                    for chunk in response.iter_bytes():
                        bar.update(draft.write(chunk))
            draft.seek(0)
            as_git_does = partial(hashlib.sha1, b"blob %d\0" % size)
            checksum = hashlib.file_digest(draft, "sha256" if sha256 else as_git_does)
            if checksum.hexdigest() != (sha256 or git_id):
                bar.update(-draft.tell())
                draft.truncate(0)
                raise DataCorruptionError
