"""Running the models in torch, on a GPU."""

import threading
from collections.abc import Sequence

import numpy as np
import torch

from hideseek.models.cards import Engine, ModelCard, Precision
from hideseek.models.pretrained import load_pretrained
from hideseek.models.resnet import load_stages

# Batches are padded to these sizes. Kernels are chosen by size, and round differently, so a crop's
# embedding would otherwise depend on its company. A large scene has nine tiles.
BATCH = {"detector": 3, "classifier": 8, "backbone": 1}
# One batch at a time, so that the memory needed does not grow with the decoding threads.
TURN = threading.Lock()


def gpu_engine(card: ModelCard, precision: Precision, device: str) -> Engine:
    with TURN:  # transformers cannot load two models at once.
        # These are the very weights that the prompts were encoded for. A compute node may have no
        # network, and transformers would ask the hub even for a cached revision.
        fetched = {"revision": card.revision, "local_files_only": True}
        if card.role == "backbone":
            model = load_stages(card.name, card.is_fine, **fetched)
        else:
            model = load_pretrained(card.name, card.role, **fetched)
            del model.towers.text_model
        model.to(device)
    size = BATCH[card.role]

    def run(pictures: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        results: list[list[np.ndarray]] = []
        for start in range(0, len(pictures), size):
            batch = [*pictures[start : start + size]]
            padded = np.stack(batch + batch[:1] * (size - len(batch)))
            # Autocast leaves in fp32 what half precision would spoil, such as the layer norms.
            half = torch.autocast(device, torch.float16, enabled=precision == "fp16")
            with TURN, torch.inference_mode(), half:
                pixels = torch.tensor(padded, device=device)
                outputs = [part.float().cpu().numpy() for part in model(pixels)]
            results += [[part[number] for part in outputs] for number in range(len(batch))]
        return results

    return run
