"""What a run needs to know about a converted model, without importing torch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

Fit = Literal["stretch", "pad", "centre"]
Device = Literal["cpu", "cuda"]
Precision = Literal["fp32", "fp16", "int8"]
GRAPHS: list[Precision] = ["fp32", "int8"]  # For the CPU. A GPU runs the model as it was fetched.


class ModelCard(BaseModel):
    name: str
    role: str
    key: str  # Changes with the weights and with the conversion.
    folder: Path
    side: int = 0  # Of the square that the model takes, if it does not take any size.
    fit: Fit = "stretch"

    def graph(self, precision: Precision) -> Path:
        return self.folder / f"{precision}.onnx"

    def is_converted(self) -> bool:
        graphs = map(self.graph, GRAPHS)
        return all(graph.exists() and graph.with_suffix(".onnx.data").exists() for graph in graphs)


def read_card(path: Path | str) -> ModelCard:
    return ModelCard.model_validate_json(Path(path).read_bytes())


def discard_if_stale(path: Path) -> None:
    """Once the user's cache folder is emptied, a missing card makes Snakemake convert again."""
    try:
        if not read_card(path).is_converted():
            path.unlink()
    except (FileNotFoundError, ValidationError):
        path.unlink(missing_ok=True)
