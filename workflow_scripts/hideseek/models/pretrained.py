"""Loads the models with transformers, for conversion and for the GPU."""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch.nn.functional import avg_pool2d, normalize

from hideseek.models.specs import FAMILIES, ModelSpec, explaining_failures

# ImageNet's mean and deviation over all channels. Per-channel ones would slow a scan by a tenth.
RESNET_MEAN, RESNET_STD = 114.5, 57.6
# By stride: how far each of the first stages is pooled, so that all have the same grid.
POOLINGS = {16: (4, 2, 1), 8: (2, 1)}


class DualEncoder(torch.nn.Module):
    """A vision and a text model. `forward` takes (batch, side, side, 3) RGB bytes."""

    def __init__(self, model: Any, spec: ModelSpec, **hub_options: object) -> None:
        super().__init__()
        self.model, self.side = model, spec.side
        processor_class = getattr(transformers, FAMILIES[spec.model_type].processor_class)
        processor = processor_class.from_pretrained(spec.name, **hub_options)
        self.mean = torch.nn.Buffer(255 * torch.tensor(processor.image_mean))
        self.std = torch.nn.Buffer(255 * torch.tensor(processor.image_std))

    @property
    def towers(self) -> Any:
        """The text and the vision model, without the heads that a detector adds."""
        return getattr(self.model, self.model.config.model_type, self.model)

    def normalise(self, pixels: torch.Tensor) -> torch.Tensor:
        return ((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2).contiguous()


class TorchDetector(DualEncoder):
    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Returns (batch, patches, D + 1) embeddings and (batch, patches, 4) boxes.

        A box is a centre and a size, from 0 to 1. The class head's scale is folded into the
        embedding, and its shift is the last column. So a query's logits can be computed without the
        model.
        """
        grid = self.model.image_embedder(self.normalise(pixels))[0]
        patches, head = grid.flatten(1, 2), self.model.class_head
        directions = normalize(head.dense0(patches).float(), dim=-1)
        scale = head.elu(head.logit_scale(patches)) + 1
        embeddings = scale * torch.cat([directions, head.logit_shift(patches).float()], dim=-1)
        return embeddings, self.model.box_predictor(patches, grid)


class TorchClassifier(DualEncoder):
    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor]:
        """Returns (batch, D) unit vectors."""
        features = self.model.get_image_features(self.normalise(pixels)).pooler_output
        return (normalize(features.float()),)


class TorchBackbone(torch.nn.Module):
    """The first stages of a ResNet."""

    def __init__(self, resnet: Any, stride: int) -> None:
        super().__init__()
        self.poolings = POOLINGS[stride]
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages[: len(self.poolings)]

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """Turns RGB bytes into (batch, rows, columns, channels) features for each stage."""
        values = self.stem((pixels.permute(0, 3, 1, 2).float() - RESNET_MEAN) / RESNET_STD)
        pooled = []
        for stage, pooling in zip(self.stages, self.poolings, strict=True):
            values = stage(values)
            pooled.append(avg_pool2d(values, pooling).permute(0, 2, 3, 1))
        return pooled


def load_pretrained(spec: ModelSpec, stride: int = 16) -> Any:
    """Returns the torch module for the spec's role. `stride` is for the backbone."""

    def load(**hub_options: object) -> torch.nn.Module:
        model_class = getattr(transformers, FAMILIES[spec.model_type].model_class)
        model, report = model_class.from_pretrained(
            spec.name, dtype=torch.float32, output_loading_info=True, **hub_options
        )
        # transformers fills gaps with random weights. Only BatchNorm's counter may be missing.
        if any(not key.endswith("num_batches_tracked") for key in report["missing_keys"]):
            raise ValueError("some of its weights are missing")
        if spec.role == "backbone":
            return TorchBackbone(model, stride)
        adapter = TorchDetector if spec.role == "detector" else TorchClassifier
        return adapter(model, spec, **hub_options)

    return _cached_or_fetched(spec, load).eval().requires_grad_(False)


def load_tokenizer(spec: ModelSpec) -> tuple[Any, str | None]:
    """Returns transformers' tokenizer, and the path of its SentencePiece model if it has one."""

    def load(**hub_options: object) -> tuple[Any, str | None]:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            spec.name, trust_remote_code=False, **hub_options
        )
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise ValueError("its tokenizer is missing")  # transformers makes up an empty one.
        if not tokenizer.is_fast:
            return tokenizer, tokenizer.vocab_file
        if spec.model_type == "siglip":
            # SigLIP 2 has both forms. Its tokenizer.json takes a second and 400 MB to load.
            with suppress(OSError):
                file = transformers.utils.cached_file(spec.name, "tokenizer.model", **hub_options)
                return tokenizer, file
        return tokenizer, None

    return _cached_or_fetched(spec, load)


def _cached_or_fetched(spec: ModelSpec, load: Callable[..., Any]) -> Any:
    """Loads from the local cache first, since transformers would otherwise query the hub."""
    damage = SafetensorError, UnpicklingError
    with suppress(OSError, ValueError, *damage):
        return load(revision=spec.revision, local_files_only=True)
    with explaining_failures(spec.name, spec.role, *damage):
        return load(revision=spec.revision)
