"""The real architectures, small and with random weights, saved as transformers saves them."""

import io
import string
from unittest.mock import patch

import sentencepiece
import torch
import transformers as hf

from hideseek.models import specs
from hideseek.models.converting import convert

TOWER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
TOKENS = {"owlv2": 16, "owlvit": 16, "clip": 77, "siglip": 64}  # As in the real models.
SIDE = 96
SQUARE = {"height": SIDE, "width": SIDE}
VISION = TOWER | {"image_size": SIDE, "patch_size": 16}


def letter_tokenizer():
    letters = string.ascii_lowercase
    pieces = ["!", *letters, *(f"{letter}</w>" for letter in letters)]
    pieces += ["<|startoftext|>", "<|endoftext|>"]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    return hf.CLIPTokenizer(vocab=vocabulary, merges=[], pad_token="!")


def sentencepiece_tokenizer(folder):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the quick brown fox jumps over a lazy dog"]),
        model_writer=model,
        model_type="char",
        vocab_size=30,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    return hf.SiglipTokenizer(str(folder / "spiece.model"), model_input_names=["input_ids"])


def jittered(model, seed):
    for weight in model.state_dict().values():
        if seed and weight.ndim == 1 and weight.is_floating_point():
            weight += 0.05 * torch.randn_like(weight)
    return model


def save_tiny_model(kind, folder, seed=0):
    """Any seed but 0 also moves the biases and norms, whose initial values would hide mistakes."""
    folder.mkdir(parents=True)
    torch.manual_seed(seed)
    if kind == "resnet":
        config = hf.ResNetConfig(
            embedding_size=16, hidden_sizes=[16, 16, 16, 16], depths=[1] * 4, layer_type="basic"
        )
        jittered(hf.ResNetForImageClassification(config), seed).save_pretrained(folder)
        return str(folder)
    tokenizer = sentencepiece_tokenizer(folder) if kind == "siglip" else letter_tokenizer()
    text = TOWER | {"vocab_size": len(tokenizer), "max_position_embeddings": TOKENS[kind]}
    text |= {
        f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")
    }
    towers = {"text_config": text, "vision_config": VISION}
    if kind == "owlv2":
        model = hf.Owlv2ForObjectDetection(hf.Owlv2Config(**towers, projection_dim=32))
        processor = hf.Owlv2ImageProcessorPil(size=SQUARE)
    elif kind == "owlvit":
        model = hf.OwlViTForObjectDetection(hf.OwlViTConfig(**towers, projection_dim=32))
        processor = hf.OwlViTImageProcessorPil(size=SQUARE)
    elif kind == "clip":
        model = hf.CLIPModel(hf.CLIPConfig(**towers, projection_dim=16))
        model.logit_scale.data.fill_(4.6)  # As in the real one, so that it is sure of some crops.
        processor = hf.CLIPImageProcessorPil(size={"shortest_edge": SIDE}, crop_size=SQUARE)
    else:
        model = hf.SiglipModel(hf.SiglipConfig(**towers))
        model.logit_scale.data.fill_(2.5)
        processor = hf.SiglipImageProcessorPil(size=SQUARE)
    # The detectors' own initial weights would push every box and score to 0 or 1.
    for name, weight in model.named_parameters():
        if "head" in name and weight.ndim == 2:
            torch.nn.init.normal_(weight, std=weight.shape[1] ** -0.5)
    for part in (jittered(model, seed), tokenizer, processor):
        part.save_pretrained(folder)
    return str(folder)


def converted(folder, kind):
    """Converts in this process, which saves the seconds that a child needs to import torch."""
    with patch.object(specs, "_convert_in_child", convert):
        specs.converted_folder(specs.find_model(folder, specs.FAMILIES[kind].role))
    return folder
