"""Saves a spoilt copy of SigLIP, to try with `classifier=FOLDER`.

Its logits are rescaled and noisy, and it half forgets the word for one species.
"""

import argparse
import math

import torch
import transformers

from hideseek.config import MODEL_PAIRS

SCALE = 0.25
NOISE = 0.5  # As a share of the spread of the text head's weights.
FORGOTTEN = 0.5


@torch.no_grad()
def spoil(name: str, word: str, folder: str) -> None:
    torch.manual_seed(0)
    model = transformers.SiglipModel.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model.logit_scale += math.log(SCALE)
    head = model.text_model.head.weight
    head += NOISE * head.std() * torch.randn_like(head)
    table = model.text_model.embeddings.token_embedding.weight
    tokens = tokenizer(word, add_special_tokens=False).input_ids
    table[tokens] = table[tokens].lerp(table.mean(dim=0), FORGOTTEN)
    for part in (model, tokenizer, transformers.SiglipImageProcessorPil.from_pretrained(name)):
        part.save_pretrained(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--word", default="raccoon")
    given = parser.parse_args()
    spoil(MODEL_PAIRS["owlvit-siglip"]["classifier"], given.word, given.folder)
