"""Writing ONNX graphs to the user's cache folder, once for all their runs."""

import logging
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from filelock import FileLock
from platformdirs import user_cache_path

from hideseek.io.files import write_json
from hideseek.models.cards import SIZES, ModelCard, graph_sizes

log = logging.getLogger(__name__)


def folder_for(role: str, key: str) -> Path:
    return user_cache_path("hideseek", ensure_exists=True) / f"{role}-{key}"


def convert_once(card: ModelCard, write_graphs: Callable[[Path], None]) -> ModelCard:
    with FileLock(card.folder.with_suffix(".lock")):
        if not card.is_converted():
            log.info("Converting %s. This is done once, and kept in %s", card.name, card.folder)
            draft = card.folder.with_suffix(".draft")
            for leftover in (draft, card.folder):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            write_graphs(draft)
            write_json(graph_sizes(draft), draft / SIZES)
            draft.rename(card.folder)
    return card


def export(model: torch.nn.Module, pixels: torch.Tensor, free_axes: list[int], path: Path) -> None:
    """Writes a graph for pictures shaped like `pixels`, but of any length along the free axes."""
    inputs = {"pixels": pixels}
    shapes = {"pixels": dict.fromkeys(free_axes, torch.export.Dim.AUTO)}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    logging.getLogger("onnxscript").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model, f=path, kwargs=inputs, dynamic_shapes=shapes, opset_version=20, verbose=False
        )
