"""Converting the detector or the classifier to ONNX, in fp32 and in int8."""

from pathlib import Path
from typing import Any

import torch
import transformers

from hideseek.io.digests import code_digest, digest
from hideseek.models import quantising
from hideseek.models.cards import ModelCard
from hideseek.models.exporting import convert_once, export, folder_for
from hideseek.models.loading import weights_digest
from hideseek.models.pretrained import Pretrained


def convert(model: Pretrained) -> ModelCard:
    """Converts the model once. That rebuilds its vision half, so it is of no use afterwards."""
    code = code_digest(__file__)
    key = digest(weights_digest(model), model.model.config.vision_config.to_json_string(), code)
    card = ModelCard(
        name=model.model.name_or_path,
        role=model.family.role,
        key=key,
        folder=folder_for(model.family.role, key),
        side=model.side,
        fit=model.family.fit,
    )
    return convert_once(card, lambda folder: _export_both(model, folder))


def _export_both(model: Pretrained, folder: Path) -> None:
    input_peaks = quantising.measure_input_peaks(model)
    transformers.AttentionInterface.register("onnx_runtime", _fused_attention)
    model.towers.vision_model.config._attn_implementation = "onnx_runtime"
    _export(model, folder / "fp32.onnx")
    quantising.quantise(model, input_peaks)
    _export(model, folder / "int8.onnx")


def _export(model: Pretrained, path: Path) -> None:
    export(model, torch.zeros(1, model.side, model.side, 3, dtype=torch.uint8), [], path)


def _fused_attention(
    _module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _mask: None,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Stands for ONNX Runtime's own operator, which never holds a whole attention matrix."""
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
