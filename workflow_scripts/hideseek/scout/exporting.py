"""The scout's eyes: the first three stages of a pretrained ResNet, converted to ONNX."""

import sys
from typing import Any

import torch

from hideseek.digests import code_digest, digest
from hideseek.vision.cards import ModelCard
from hideseek.vision.exporting import convert_once, export, folder_for
from hideseek.vision.loading import load_weights, loading, weights_digest

# ImageNet's statistics, which ResNets are trained with.
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Stages(torch.nn.Module):
    def __init__(self, resnet: Any) -> None:
        super().__init__()
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages[:3]
        self.mean = torch.nn.Buffer(255 * torch.tensor(MEAN)[:, None, None])
        self.spread = torch.nn.Buffer(255 * torch.tensor(SPREAD)[:, None, None])

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """From RGB bytes to each stage's features, with one cell for each 16 px."""
        values = self.stem(((pixels.permute(2, 0, 1).float() - self.mean) / self.spread)[None])
        pooled = []
        for stage, pooling in zip(self.stages, (4, 2, 1), strict=True):
            values = stage(values)
            pooled.append(torch.nn.functional.avg_pool2d(values, pooling)[0].permute(1, 2, 0))
        return pooled


def convert_backbone(name: str) -> ModelCard:
    with loading(name, "backbone", ["resnet"]):
        stages = Stages(load_weights("ResNetModel", name)).eval().requires_grad_(False)
    key = digest(weights_digest(stages), code_digest(sys.modules[__name__]))
    card = ModelCard(name=name, key=key, folder=folder_for("backbone", key), precisions=["fp32"])
    example = {"pixels": torch.zeros(160, 224, 3, dtype=torch.uint8)}
    return convert_once(
        card, lambda folder: export(stages, example, {"pixels": [0, 1]}, folder / "fp32.onnx")
    )
