"""Pretrained models as transformers has them, behind one small adapter for each role."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import normalize

from hideseek.models.cards import Fit
from hideseek.models.loading import load_weights, loading

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Family:
    role: str
    model_class: str
    processor_class: str
    fit: Fit = "stretch"


FAMILIES = {
    "owlv2": Family("detector", "Owlv2ForObjectDetection", "Owlv2ImageProcessorPil", "pad"),
    "owlvit": Family("detector", "OwlViTForObjectDetection", "OwlViTImageProcessorPil"),
    "clip": Family("classifier", "CLIPModel", "CLIPImageProcessorPil"),
    "siglip": Family("classifier", "SiglipModel", "SiglipImageProcessorPil"),
}


class Pretrained(torch.nn.Module):
    """Calling it runs the vision half alone, on a batch of square pictures of RGB bytes."""

    def __init__(self, model: Any, tokenizer: Any, processor: Any, family: Family) -> None:
        super().__init__()
        self.model, self.tokenizer, self.family = model, tokenizer, family
        self.side: int = model.config.vision_config.image_size
        self.mean = torch.nn.Buffer(255 * torch.tensor(processor.image_mean)[:, None, None])
        self.spread = torch.nn.Buffer(255 * torch.tensor(processor.image_std)[:, None, None])

    @property
    def towers(self) -> Any:
        """Returns the text and the vision model, without the heads that a detector adds."""
        return getattr(self.model, self.model.config.model_type, self.model)

    def normalise(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.spread

    @property
    def max_tokens(self) -> int:
        return self.model.config.text_config.max_position_embeddings

    @torch.no_grad()
    def embed_texts(self, texts: list[str]) -> np.ndarray:
        """Returns a unit vector for each text. One that is too long gets the mean of its parts'."""
        parts = [self._parts_that_fit(text) for text in texts]
        tokens = self.tokenizer(
            [part for own in parts for part in own],
            padding="max_length",  # SigLIP was trained so, and the others do not mind.
            max_length=self.max_tokens,
            truncation=True,
            return_tensors="pt",
        )
        embeddings = normalize(self.towers.get_text_features(**tokens).pooler_output)
        sums = [own.sum(dim=0) for own in embeddings.split([len(own) for own in parts])]
        return normalize(torch.stack(sums)).numpy()

    def _parts_that_fit(self, text: str) -> list[str]:
        parts = text.split()[:1] or [text]
        for word in text.split()[1:]:
            if len(self.tokenizer(f"{parts[-1]} {word}").input_ids) <= self.max_tokens:
                parts[-1] += f" {word}"
            else:
                parts.append(word)
        if len(parts) > 1:
            limit = f"The {self.family.role} reads {self.max_tokens} tokens at a time"
            log.info("%s, so it is asked in parts: %s", limit, " | ".join(parts))
        return parts


class Detector(Pretrained):
    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Returns each patch's embedding, and its box as a centre and a size from 0 to 1.

        The class head's scale is folded into the embedding, and its shift is the last column. So
        a query's logits are a product and a sum, which need no model.
        """
        grid = self.model.image_embedder(self.normalise(pixels))[0]
        patches, head = grid.flatten(1, 2), self.model.class_head
        directions = normalize(head.dense0(patches).float(), dim=-1)
        scale = head.elu(head.logit_scale(patches)) + 1
        embeddings = scale * torch.cat([directions, head.logit_shift(patches).float()], dim=-1)
        return embeddings, self.model.box_predictor(patches, grid)


class Classifier(Pretrained):
    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor]:
        embeddings = self.model.get_image_features(self.normalise(pixels)).pooler_output.float()
        return (embeddings / embeddings.norm(dim=1, keepdim=True),)

    def embed_texts(self, texts: list[str]) -> np.ndarray:
        """Scales the embeddings, so that a product with a crop's is the model's logit."""
        return super().embed_texts(texts) * self.model.logit_scale.exp().item()


def load_pretrained(name: str, role: str, **hub_options: object) -> Pretrained:
    kinds = [kind for kind in FAMILIES if FAMILIES[kind].role == role]
    with loading(name, role, kinds, **hub_options) as kind:
        family = FAMILIES[kind]
        model = load_weights(family.model_class, name, **hub_options)
        processor = getattr(transformers, family.processor_class).from_pretrained(
            name, **hub_options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, **hub_options
        )
        # transformers makes up an empty one.
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise ValueError("its tokenizer is missing")
    adapter = Detector if role == "detector" else Classifier
    return adapter(model, tokenizer, processor, family).eval().requires_grad_(False)
