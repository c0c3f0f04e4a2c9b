"""The scout's backbone: the first three stages of a pretrained ResNet, and their conversion."""

import logging
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_static

from hideseek.io.digests import code_digest, digest
from hideseek.models import quantising
from hideseek.models.cards import ModelCard
from hideseek.models.exporting import convert_once, export, folder_for
from hideseek.models.loading import load_weights, loading, weights_digest

# ImageNet's, which ResNets are trained with. One for each colour would slow a scan by a tenth.
MEAN, SPREAD = 114.5, 57.6


class Stages(torch.nn.Module):
    def __init__(self, resnet: Any) -> None:
        super().__init__()
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages[:3]

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """Turns RGB bytes into each stage's features, with one cell for each 16 px."""
        values = self.stem((pixels.permute(0, 3, 1, 2).float() - MEAN) / SPREAD)
        pooled = []
        for stage, pooling in zip(self.stages, (4, 2, 1), strict=True):
            values = stage(values)
            pooled.append(torch.nn.functional.avg_pool2d(values, pooling).permute(0, 2, 3, 1))
        return pooled


def load_stages(name: str, **hub_options: object) -> Stages:
    with loading(name, "backbone", ["resnet"], **hub_options):
        return Stages(load_weights("ResNetModel", name, **hub_options)).eval().requires_grad_(False)


def convert_backbone(name: str) -> ModelCard:
    stages = load_stages(name)
    key = digest(weights_digest(stages), code_digest(quantising, sys.modules[__name__]))
    card = ModelCard(name=name, role="backbone", key=key, folder=folder_for("backbone", key))
    return convert_once(card, lambda folder: _export_both(stages, folder))


def _export_both(stages: Stages, folder: Path) -> None:
    example = {"pixels": torch.zeros(1, 160, 224, 3, dtype=torch.uint8)}
    export(stages, example, {"pixels": [1, 2]}, folder / "fp32.onnx")
    patterns = ({"pixels": pixels[None]} for pixels in quantising.patterns(side=448))
    # It advises a step that the export has done.
    logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())
    # The scout's head is taught on these features, so it does not mind their rounding.
    quantize_static(
        onnx.load(folder / "fp32.onnx"),
        folder / "int8.onnx",
        SimpleNamespace(get_next=lambda: next(patterns, None)),
        op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "AveragePool"],
        activation_type=QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # Without VNNI, sums of full-range products overflow.
        use_external_data_format=True,
    )
