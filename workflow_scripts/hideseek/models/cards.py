"""What a run needs to know about a converted model, without importing torch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from hideseek.io.files import read_json

SIZES = "sizes.json"

Fit = Literal["stretch", "pad"]  # How a detector makes a tile square.
Device = Literal["cpu", "cuda"]
Precision = Literal["fp32", "fp16", "int8"]
# An engine takes pictures of one size, and gives each picture's outputs.
Engine = Callable[[Sequence[np.ndarray]], list[list[np.ndarray]]]


class Precisions(NamedTuple):
    detector: Precision
    classifier: Precision
    device: Device = "cpu"


class ModelCard(BaseModel):
    name: str
    role: str
    revision: str = "main"  # On Hugging Face.
    key: str  # Changes with the weights and with the conversion.
    folder: Path
    side: int = 0  # Of the square that the model takes, if it does not take any size.
    fit: Fit = "stretch"
    is_fine: bool = False  # Chooses the backbone's other graph, which has a finer grid.

    def graph(self, precision: Precision) -> Path:
        return self.folder / f"{'fine_' * self.is_fine}{precision}.onnx"

    def is_converted(self) -> bool:
        """Tells whether every file of the conversion is as long as when it was written."""
        try:
            return read_json(self.folder / SIZES).items() <= graph_sizes(self.folder).items()
        except (OSError, ValueError):
            return False


def graph_sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.glob("*.onnx*")}


def read_card(path: Path | str) -> ModelCard:
    return ModelCard.model_validate_json(Path(path).read_bytes())


def is_usable(card: Path) -> bool:
    """Returns whether a card's converted model is still in the user's cache folder."""
    return read_card(card).is_converted()
