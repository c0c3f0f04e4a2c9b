"""Converting a pretrained model to ONNX, once for each user, in fp32 and in int8."""

import logging
import shutil
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from filelock import FileLock
from platformdirs import user_cache_path

from hideseek.digests import code_digest, digest
from hideseek.vision import pretrained, quantising
from hideseek.vision.cards import ModelCard
from hideseek.vision.pretrained import Pretrained

log = logging.getLogger(__name__)


def convert(model: Pretrained) -> ModelCard:
    """The export rebuilds the model's vision half, so `model` is of no use afterwards."""
    name, role = model.model.name_or_path, model.family.role
    key = digest(model.weights_digest(), code_digest(pretrained, quantising, sys.modules[__name__]))
    folder = user_cache_path("hideseek", ensure_exists=True) / f"{role}-{key}"
    card = ModelCard(name=name, key=key, folder=folder, side=model.side, fit=model.family.fit)
    with FileLock(folder.with_suffix(".lock")):
        if not card.is_converted():
            log.info("Converting %s. This is done once, and kept in %s", name, folder)
            draft = folder.with_suffix(".draft")
            for leftover in (draft, folder):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            _export_both(model, draft)
            draft.rename(folder)
    return card


def _export_both(model: Pretrained, folder: Path) -> None:
    input_peaks = quantising.measure_input_peaks(model)
    transformers.AttentionInterface.register("onnx_runtime", _fused_attention)
    model.towers.vision_model.config._attn_implementation = "onnx_runtime"
    _export(model, folder / "fp32.onnx")
    quantising.quantise(model, input_peaks)
    _export(model, folder / "int8.onnx")


def _export(model: Pretrained, path: Path) -> None:
    """For one picture at a time: int8 scales by its whole input, so a batch would mix answers."""
    inputs = model.example_inputs(np.zeros((model.side, model.side, 3), np.uint8))
    any_count = {0: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    logging.getLogger("onnxscript").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            f=path,
            kwargs=inputs,
            dynamic_shapes={name: any_count if name == "queries" else None for name in inputs},
            opset_version=20,
            verbose=False,
        )


def _fused_attention(
    _module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _mask: None,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """ONNX Runtime's own operator, which never holds a whole attention matrix in memory."""
    batch, heads, length, width = query.shape
    attended = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        [tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value)],
        {"num_heads": heads, "scale": scaling},
        dtype=query.dtype,
        shape=(batch, length, heads * width),
        version=1,
    )
    return attended.unflatten(2, (heads, width)), None
