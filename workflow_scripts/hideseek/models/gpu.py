"""Runs the vision models in torch, on a GPU."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
import transformers

from hideseek.models.pretrained import load_pretrained
from hideseek.models.specs import ModelSpec, Precision

# Batches are padded to these sizes. Kernels are chosen by size and round differently, so a crop's
# embedding would otherwise depend on how many are asked for. A large scene has nine tiles.
BATCH_SIZES = {"detector": 3, "classifier": 16, "backbone": 1}
# One batch at a time, so that the memory needed does not grow with the decoding threads.
_lock = threading.Lock()


class GpuEngine:
    """Runs one model on batches of a fixed size. `stride` is for the backbone."""

    def __init__(self, spec: ModelSpec, precision: Precision, stride: int, device: str) -> None:
        self._precision, self._device, self._size = precision, device, BATCH_SIZES[spec.role]
        with _lock, _quiet():  # transformers cannot load two models at once.
            self._model = load_pretrained(spec, stride)
            if spec.role != "backbone":
                del self._model.towers.text_model
            self._model.to(device)

    def __call__(self, pictures: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        """Returns the model's outputs for each picture, without the batch axis."""
        results: list[list[np.ndarray]] = []
        for start in range(0, len(pictures), self._size):
            batch = [*pictures[start : start + self._size]]
            padded = np.stack(batch + batch[:1] * (self._size - len(batch)))
            # Autocast leaves in fp32 what half precision would spoil, such as the layer norms.
            half = torch.autocast(self._device, torch.float16, enabled=self._precision == "fp16")
            with _lock, torch.inference_mode(), half:
                outputs = self._model(torch.tensor(padded, device=self._device))
                arrays = [part[: len(batch)].float().cpu().numpy() for part in outputs]
            results += map(list, zip(*arrays, strict=True))
        return results


def describe_machine() -> list[str]:
    return [torch.cuda.get_device_name(), torch.__version__]


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides transformers' progress bars and loading reports, and then restores its settings."""
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
