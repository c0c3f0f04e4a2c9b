"""Identifies a pretrained model, and keeps its converted files in the user's cache folder."""

import hashlib
import json
import logging
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from platformdirs import user_cache_path

from hideseek.errors import UserError, listing
from hideseek.io.digests import digest
from hideseek.io.files import read_json, write_json

log = logging.getLogger(__name__)

# Raise it whenever converting.py, graphs.py or text.py would give other numbers.
CONVERSION_VERSION = 1
SIZES = "sizes.json"
USER_ERROR = 3  # The converting process's exit status when its last output is a user's message.

Device = Literal["cpu", "cuda"]
Precision = Literal["fp32", "fp16", "int8"]


class Family(NamedTuple):
    role: str
    model_class: str  # In transformers.
    processor_class: str = ""
    side: int = 0  # transformers' default, which a config may leave out.


FAMILIES = {
    "owlv2": Family("detector", "Owlv2ForObjectDetection", "Owlv2ImageProcessorPil", 768),
    "owlvit": Family("detector", "OwlViTForObjectDetection", "OwlViTImageProcessorPil", 768),
    "clip": Family("classifier", "CLIPModel", "CLIPImageProcessorPil", 224),
    "siglip": Family("classifier", "SiglipModel", "SiglipImageProcessorPil", 224),
    "resnet": Family("backbone", "ResNetModel"),
}


class ModelSpec(NamedTuple):
    """Identifies one revision of a model."""

    name: str  # On Hugging Face, or an absolute path.
    revision: str  # The commit on Hugging Face, or a hash of the folder's files.
    model_type: str  # A key of FAMILIES.
    side: int  # Of the square input, in pixels. 0 for the backbone, which takes any size.

    @property
    def role(self) -> str:
        return FAMILIES[self.model_type].role

    @property
    def key(self) -> str:
        return digest(self.revision, self.model_type, CONVERSION_VERSION)

    @property
    def folder(self) -> Path:
        return user_cache() / f"{self.role}-{self.key}"

    def is_converted(self) -> bool:
        """Checks that every converted file has the size with which it was written."""
        try:
            return read_json(self.folder / SIZES).items() <= _file_sizes(self.folder).items()
        except (OSError, ValueError):
            return False


def user_cache() -> Path:
    return user_cache_path("hideseek")


def find_model(name: str, role: str) -> ModelSpec:
    """Returns the spec of a model on Hugging Face or in a folder. It fetches only the config.

    The spec is stored, so that later calls get the same revision without the network, and hash a
    folder again only if it has changed.
    """
    files = []
    if Path(name).is_dir():
        name = str(Path(name).resolve())
        files = sorted(file for file in Path(name).glob("[!.]*") if file.is_file())
    stamps = [(file.name, file.stat().st_size, file.stat().st_ctime_ns) for file in files]
    stored = user_cache() / "specs" / f"{digest(name, role, stamps)}.json"
    with suppress(OSError, ValueError):
        return ModelSpec(*read_json(stored))

    with explaining_failures(name, role):
        config_file = Path(name, "config.json") if Path(name).is_dir() else _fetch_config(name)
        config = json.loads(config_file.read_bytes())
        revision = digest(*map(_content_hash, files)) if files else config_file.parent.name
    model_type = config.get("model_type", "unknown")
    if model_type not in (known := [one for one in FAMILIES if FAMILIES[one].role == role]):
        raise UserError(
            f"{name} is a {model_type} model. Set {role} to one of type {listing(known)}."
        )
    side = (config.get("vision_config") or {}).get("image_size", FAMILIES[model_type].side)
    spec = ModelSpec(name, revision, model_type, side)
    write_json(spec, stored)
    return spec


def converted_folder(spec: ModelSpec) -> Path:
    """Returns the folder with the model's graphs, after converting the model if necessary."""
    if spec.is_converted():
        return spec.folder
    from filelock import FileLock  # It imports asyncio, which would slow every start.

    spec.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(spec.folder.with_suffix(".lock")):
        if not spec.is_converted():
            log.warning("Preparing %s. This is done once, and kept in %s", spec.name, user_cache())
            for leftover in spec.folder.parent.glob(f"{spec.folder.name}*/"):
                shutil.rmtree(leftover, ignore_errors=True)
            # A new name, since the child of a killed run may still be writing.
            draft = spec.folder.with_suffix(f".{uuid.uuid4().hex}")
            draft.mkdir()
            _convert_in_child(spec, draft)
            write_json(_file_sizes(draft), draft / SIZES)
            draft.rename(spec.folder)
    return spec.folder


def is_usable(file: Path) -> bool:
    """Checks that the model which `prepare_model` wrote to `file` is still converted."""
    return ModelSpec(*read_json(file)["spec"]).is_converted()


@contextmanager
def explaining_failures(name: str, role: str, *also: type[Exception]) -> Iterator[None]:
    """Turns a failure to fetch or read a model into a message for the user."""
    failures: tuple[type[Exception], ...] = (OSError, ValueError, *also)
    try:
        yield
    except failures as error:
        raise UserError(
            f"Cannot load the {role} '{name}': {(str(error).strip() or '?').splitlines()[0]}\n"
            "Check the name and your access to huggingface.co, or give a local copy with "
            f"--config {role}=FOLDER. config.yaml lists the other choices."
        ) from error


def _fetch_config(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # Slow to import.

    cached = try_to_load_from_cache(name, "config.json")
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, "config.json"))


def _content_hash(file: Path) -> tuple[str, str]:
    with file.open("rb") as stream:
        return file.name, hashlib.file_digest(stream, "sha256").hexdigest()


def _file_sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir()}


def _convert_in_child(spec: ModelSpec, folder: Path) -> None:
    """Converts in a subprocess, since torch keeps its memory and on macOS clashes with LightGBM.

    multiprocessing would run the calling script's top level again.
    """
    child = subprocess.run(
        [sys.executable, "-P", "-m", "hideseek.models.converting", json.dumps(spec), folder],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if child.returncode == USER_ERROR:
        raise UserError(json.loads(child.stdout.splitlines()[-1]))
    if child.returncode < 0:
        raise UserError(f"The conversion of {spec.name} was killed. It needs up to 3 GB of memory.")
    if child.returncode:
        raise RuntimeError(f"The conversion of {spec.name} failed:\n{child.stderr[-4000:]}")
