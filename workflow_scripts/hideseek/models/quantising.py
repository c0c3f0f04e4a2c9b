"""Turning a vision transformer's linear layers into 8-bit ones, for export to ONNX Runtime.

A few channels of these models are far larger than the rest, so plain quantisation moves the
outputs by 20 to 40% of what tells pictures apart. Three remedies bring that to about 10%. Large
channels are scaled down in the activations and up in the weights (SmoothQuant). Both are rotated,
which spreads what remains over many channels. And the layer where it is worst stays in fp32.
"""

import math
from functools import partial

import cv2
import numpy as np
import torch
from scipy.linalg import hadamard

from hideseek.models.pretrained import Pretrained

FP32_LAYER = "layers.0.mlp.fc2"
ROTATED_BLOCK = 32
# Not 127: without VNNI, the fast instructions add two products in 16 bits, which would overflow.
MAX_WEIGHT = 80
SHAPES_IN_PATTERNS = (6, 30, 150, 400)


class Int8Linear(torch.nn.Module):
    """It computes nothing in torch: it only stands for an operator in the exported graph."""

    def __init__(self, linear: torch.nn.Linear, input_peaks: torch.Tensor) -> None:
        super().__init__()
        smoothing = input_peaks.clamp(min=input_peaks.median()).clamp(min=1e-6).sqrt()
        block = math.gcd(linear.in_features, ROTATED_BLOCK)
        self.rotation = torch.nn.Buffer(torch.tensor(hadamard(block) / math.sqrt(block)).float())
        weight = self._rotate(linear.weight * smoothing)
        step = weight.abs().amax(dim=1).clamp(min=1e-12) / MAX_WEIGHT
        self.damping = torch.nn.Buffer(1 / smoothing)
        self.weight = torch.nn.Buffer((weight.T / step).round().to(torch.int8).contiguous())
        self.step = torch.nn.Buffer(step)
        self.bias = linear.bias

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (self._rotate(values * self.damping), self.weight, self.step, None, self.bias),
            dtype=values.dtype,
            shape=(*values.shape[:-1], len(self.step)),
            version=1,
        )

    def _rotate(self, values: torch.Tensor) -> torch.Tensor:
        return (values.reshape(-1, len(self.rotation)) @ self.rotation).reshape(values.shape)


def measure_input_peaks(model: Pretrained) -> dict[str, torch.Tensor]:
    """Returns the largest value in each input channel of the layers to quantise.

    Which channels are large depends on the model and hardly on the picture. So drawn patterns
    serve, and one converted model is right for every data set.
    """
    peaks: dict[str, torch.Tensor] = {}

    def record(name: str, _: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        peak = inputs[0].abs().flatten(end_dim=-2).amax(dim=0)
        peaks[name] = torch.maximum(peak, peaks.get(name, peak))

    hooks = [
        module.register_forward_pre_hook(partial(record, name))
        for name, module in model.towers.vision_model.encoder.named_modules()
        if isinstance(module, torch.nn.Linear) and name != FP32_LAYER
    ]
    for pixels in patterns(model.side):
        model(torch.from_numpy(pixels[None]))
    for hook in hooks:
        hook.remove()
    return peaks


def quantise(model: Pretrained, input_peaks: dict[str, torch.Tensor]) -> None:
    encoder = model.towers.vision_model.encoder
    for name, peaks in input_peaks.items():
        encoder.set_submodule(name, Int8Linear(encoder.get_submodule(name), peaks))


def patterns(side: int) -> list[np.ndarray]:
    return [_pattern(side, shapes) for shapes in SHAPES_IN_PATTERNS]


def _pattern(side: int, shapes: int) -> np.ndarray:
    random = np.random.default_rng(shapes)
    pixels = np.full((side, side, 3), random.integers(256, size=3), np.uint8)
    for _ in range(shapes):
        reach = side * np.exp(random.uniform(-4, -1.2))
        corners = random.normal(random.uniform(0, side, 2), reach, (5, 2)).astype(np.int32)
        cv2.fillPoly(pixels, [corners], random.integers(256, size=3).tolist(), cv2.LINE_AA)
    return pixels
