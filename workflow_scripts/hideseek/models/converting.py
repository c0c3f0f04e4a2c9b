"""Converts a model to the files that the CPU path runs. specs.py starts it as a child process."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import onnx
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_static

from hideseek.errors import UserError
from hideseek.io.files import write_json
from hideseek.models import graphs
from hideseek.models.pretrained import POOLINGS, DualEncoder, load_pretrained, load_tokenizer
from hideseek.models.specs import USER_ERROR, ModelSpec
from hideseek.models.text import OPTIONS_FILE, SENTENCEPIECE_FILE, TOKENIZER_FILE, TextOptions

POLYGON_COUNTS = (6, 30, 150, 400)  # One calibration pattern for each.
BACKBONE_PATTERN_SIDE = 448


@torch.no_grad()
def convert(spec: ModelSpec, folder: Path) -> None:
    if spec.role == "backbone":
        for stride in POOLINGS:
            _convert_backbone(spec, stride, folder)
        return
    model = load_pretrained(spec)
    _save_tokenizer(model, spec, folder)
    graphs.write_vision_graph(model, {}, folder / "fp32.onnx")
    graphs.write_vision_graph(model, _input_peaks(model), folder / "int8.onnx")
    graphs.write_text_graph(model, folder / "text.onnx")


def _convert_backbone(spec: ModelSpec, stride: int, folder: Path) -> None:
    model = load_pretrained(spec, stride)
    graphs.write_backbone_graph(model, folder / f"fp32_{stride}.onnx")
    inputs = ({"input": pixels[None]} for pixels in _patterns(BACKBONE_PATTERN_SIDE))
    quantize_static(
        onnx.load(folder / f"fp32_{stride}.onnx"),
        folder / f"int8_{stride}.onnx",
        SimpleNamespace(get_next=lambda: next(inputs, None)),
        op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "AveragePool"],
        activation_type=QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # Without VNNI, sums of full-range products overflow.
    )


def _input_peaks(model: DualEncoder) -> dict[torch.nn.Module, torch.Tensor]:
    """Returns the largest value in each input channel of the layers to quantise.

    Which channels are large depends on the model and hardly on the picture, so drawn patterns
    serve for every data set.
    """
    peaks: dict[torch.nn.Module, torch.Tensor] = {}

    def record(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        peak = inputs[0].abs().flatten(end_dim=-2).amax(dim=0)
        peaks[layer] = torch.maximum(peak, peaks.get(layer, peak))

    encoder = model.towers.vision_model.encoder
    for layer in encoder.modules():
        # The first layer's fc2 has the largest outliers, and stays in fp32.
        if isinstance(layer, torch.nn.Linear) and layer is not encoder.layers[0].mlp.fc2:
            layer.register_forward_pre_hook(record)
    for pixels in _patterns(model.side):
        model(torch.from_numpy(pixels[None]))
    return peaks


def _patterns(side: int) -> list[np.ndarray]:
    patterns = []
    for count in POLYGON_COUNTS:
        random = np.random.default_rng(count)
        pixels = np.full((side, side, 3), random.integers(256, size=3), np.uint8)
        for _ in range(count):
            reach = side * np.exp(random.uniform(-4, -1.2))
            corners = random.normal(random.uniform(0, side, 2), reach, (5, 2)).astype(np.int32)
            cv2.fillPoly(pixels, [corners], random.integers(256, size=3).tolist(), cv2.LINE_AA)
        patterns.append(pixels)
    return patterns


def _save_tokenizer(model: DualEncoder, spec: ModelSpec, folder: Path) -> None:
    tokenizer, sentencepiece_file = load_tokenizer(spec)
    if sentencepiece_file:
        shutil.copyfile(sentencepiece_file, folder / SENTENCEPIECE_FILE)
    else:
        tokenizer.backend_tokenizer.no_padding()
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    options = TextOptions(
        max_tokens=model.model.config.text_config.max_position_embeddings,
        pad_id=tokenizer.pad_token_id if spec.model_type == "siglip" else None,
        strips_punctuation=isinstance(tokenizer, transformers.SiglipTokenizer),
        scale=model.model.logit_scale.exp().item() if spec.role == "classifier" else 1.0,
    )
    write_json(options._asdict(), folder / OPTIONS_FILE)


if __name__ == "__main__":
    try:
        convert(ModelSpec(*json.loads(sys.argv[1])), Path(sys.argv[2]))
    except UserError as error:
        print(json.dumps(str(error)))
        sys.exit(USER_ERROR)
