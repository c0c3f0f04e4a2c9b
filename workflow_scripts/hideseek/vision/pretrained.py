"""Pretrained models as transformers has them, behind one small adapter for each role."""

import hashlib
import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError

from hideseek.errors import UserError, listing
from hideseek.vision.cards import Fit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Family:
    role: str
    model_class: str
    processor_class: str
    fit: Fit


FAMILIES = {
    "owlv2": Family("detector", "Owlv2ForObjectDetection", "Owlv2ImageProcessorPil", "pad"),
    "owlvit": Family("detector", "OwlViTForObjectDetection", "OwlViTImageProcessorPil", "stretch"),
    "clip": Family("classifier", "CLIPModel", "CLIPImageProcessorPil", "centre"),
    "siglip": Family("classifier", "SiglipModel", "SiglipImageProcessorPil", "stretch"),
}


class Pretrained(torch.nn.Module):
    """Calling it runs the vision half alone, on one square picture of RGB bytes."""

    def __init__(self, model: Any, tokenizer: Any, processor: Any, family: Family) -> None:
        super().__init__()
        self.model, self.tokenizer, self.family = model, tokenizer, family
        self.side: int = model.config.vision_config.image_size
        self.mean = torch.nn.Buffer(255 * torch.tensor(processor.image_mean)[:, None, None])
        self.spread = torch.nn.Buffer(255 * torch.tensor(processor.image_std)[:, None, None])

    @property
    def towers(self) -> Any:
        """The part with the text and the vision model. A detector has its heads around it."""
        return getattr(self.model, self.model.config.model_type, self.model)

    def normalise(self, pixels: torch.Tensor) -> torch.Tensor:
        return ((pixels.permute(2, 0, 1).float() - self.mean) / self.spread)[None]

    def example_inputs(self, pixels: np.ndarray) -> dict[str, torch.Tensor]:
        return {"pixels": torch.from_numpy(pixels)}

    @torch.no_grad()
    def embed_texts(self, texts: list[str]) -> np.ndarray:
        """Padded to the full length: SigLIP was trained so, and the others do not mind."""
        length = self.model.config.text_config.max_position_embeddings
        tokens = self.tokenizer(
            texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        embeddings = self.towers.get_text_features(**tokens).pooler_output
        return torch.nn.functional.normalize(embeddings, dim=-1).numpy()

    def weights_digest(self) -> str:
        """The same for the same model, whether it comes from the hub or from a folder."""
        hashed = hashlib.sha256(self.model.config.vision_config.to_json_string().encode())
        for tensor in self.state_dict().values():
            hashed.update(tensor.contiguous().numpy())
        return hashed.hexdigest()


class Detector(Pretrained):
    def forward(self, pixels: torch.Tensor, queries: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """For each patch, a logit for each query and a box: centre and size, from 0 to 1."""
        grid = self.model.image_embedder(self.normalise(pixels))[0]
        patches = grid.flatten(1, 2)
        logits = self.model.class_predictor(patches, queries[None])[0]
        return logits[0], self.model.box_predictor(patches, grid)[0]

    def example_inputs(self, pixels: np.ndarray) -> dict[str, torch.Tensor]:
        queries = torch.ones(3, self.model.config.text_config.hidden_size)
        return super().example_inputs(pixels) | {"queries": queries}


class Classifier(Pretrained):
    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        embedding = self.model.get_image_features(self.normalise(pixels)).pooler_output[0]
        return embedding / embedding.norm()

    def embed_texts(self, texts: list[str]) -> np.ndarray:
        """Scaled, so that the product with a crop's embedding is the model's logit."""
        return super().embed_texts(texts) * self.model.logit_scale.exp().item()


def load_pretrained(name: str, role: str) -> Pretrained:
    transformers.logging.set_verbosity_error()
    log.info("Loading %s", name)
    try:
        model_type = transformers.AutoConfig.from_pretrained(
            name, trust_remote_code=False
        ).model_type
        family = FAMILIES.get(model_type)
        if family is None or family.role != role:
            fitting = listing(kind for kind, known in FAMILIES.items() if known.role == role)
            raise UserError(f"{name} is a {model_type} model. Set {role} to one of type {fitting}.")
        model, loading = getattr(transformers, family.model_class).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        processor = getattr(transformers, family.processor_class).from_pretrained(name)
    except (OSError, ValueError, HfHubHTTPError, SafetensorError) as error:
        raise UserError(
            f"Cannot load the {role} '{name}': {str(error).strip().splitlines()[0]}\n"
            "Check the name and your access to huggingface.co, or give a local copy with "
            f"--config {role}=FOLDER, or choose the other pair with --config models=…"
        ) from error
    # transformers fills such gaps with random weights, or an empty vocabulary, and carries on.
    if loading["missing_keys"] or len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise UserError(f"The {role} '{name}' lacks weights or its tokenizer. Give a whole copy.")
    adapter = Detector if role == "detector" else Classifier
    return adapter(model, tokenizer, processor, family).eval().requires_grad_(False)
