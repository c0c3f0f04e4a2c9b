"""The backbone: the first stages of a pretrained ResNet, and their conversion."""

import logging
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
    """Gives three stages with a cell for each 16 px or, if fine, two with a cell for each 8 px."""

    def __init__(self, resnet: Any, is_fine: bool) -> None:
        super().__init__()
        self.poolings = (2, 1) if is_fine else (4, 2, 1)
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages[: len(self.poolings)]

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """Turns RGB bytes into each stage's features."""
        values = self.stem((pixels.permute(0, 3, 1, 2).float() - MEAN) / SPREAD)
        pooled = []
        for stage, pooling in zip(self.stages, self.poolings, strict=True):
            values = stage(values)
            pooled.append(torch.nn.functional.avg_pool2d(values, pooling).permute(0, 2, 3, 1))
        return pooled


def load_stages(name: str, is_fine: bool = False, **hub_options: object) -> Stages:
    with loading(name, "backbone", ["resnet"], **hub_options):
        resnet = load_weights("ResNetModel", name, **hub_options)
    return Stages(resnet, is_fine).eval().requires_grad_(False)


def convert_backbone(name: str) -> ModelCard:
    stages = load_stages(name)
    key = digest(weights_digest(stages), code_digest(__file__))
    card = ModelCard(name=name, role="backbone", key=key, folder=folder_for("backbone", key))

    def write_graphs(folder: Path) -> None:
        draft = card.model_copy(update={"folder": folder})
        _export_both(stages, draft)
        _export_both(load_stages(name, is_fine=True), draft.model_copy(update={"is_fine": True}))

    return convert_once(card, write_graphs)


def _export_both(stages: Stages, card: ModelCard) -> None:
    example = torch.zeros(1, 160, 224, 3, dtype=torch.uint8)
    export(stages, example, [1, 2], card.graph("fp32"))
    patterns = ({"pixels": pixels[None]} for pixels in quantising.patterns(side=448))
    # It advises a step that the export has done.
    logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())
    # The scout's head is taught on these features, so it does not mind their rounding.
    quantize_static(
        onnx.load(card.graph("fp32")),
        card.graph("int8"),
        SimpleNamespace(get_next=lambda: next(patterns, None)),
        op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "AveragePool"],
        activation_type=QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # Without VNNI, sums of full-range products overflow.
        use_external_data_format=True,
    )
