"""Fitting the scout's head."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy, dropout, relu, smooth_l1_loss

from hideseek.io.cache import Arrays
from hideseek.scout.backbone import WINDOW
from hideseek.scout.windows import Windows

CELL_WIDTH, WINDOW_WIDTH = 48, 96
BATCH = 128


class Head(torch.nn.Module):
    """From a window to a logit for the background and each character, then the animal's shape."""

    def __init__(self, sample: torch.Tensor, characters: int) -> None:
        super().__init__()
        self.mean = torch.nn.Buffer(sample.mean(dim=(0, 1, 2)))
        self.spread = torch.nn.Buffer(sample.std(dim=(0, 1, 2)) + 0.02)
        self.cell = torch.nn.Linear(sample.shape[-1], CELL_WIDTH)
        self.window = torch.nn.Linear(WINDOW**2 * CELL_WIDTH, WINDOW_WIDTH)
        self.output = torch.nn.Linear(WINDOW_WIDTH, 1 + characters + 3)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        # Folding the standardisation into the weights spares two passes over the batch.
        weight = self.cell.weight / self.spread
        cells = relu(
            torch.nn.functional.linear(windows, weight, self.cell.bias - weight @ self.mean)
        )
        return self.output(relu(self.window(dropout(cells.flatten(1), 0.2))))


def train_head(lots: list[Windows], characters: int, start: Arrays | None, steps: int) -> Arrays:
    torch.set_num_threads(1)  # Sums come out differently on other numbers of threads.
    torch.manual_seed(0)
    random = np.random.default_rng(len(lots))
    windows = [window for lot in lots for window in lot.features]
    labels = torch.from_numpy(np.concatenate([lot.characters for lot in lots])) + 1
    shapes = torch.from_numpy(np.concatenate([lot.shapes for lot in lots]))

    def batch(size: int) -> tuple[np.ndarray, torch.Tensor]:
        chosen = random.integers(len(windows), size=size)
        return chosen, torch.from_numpy(np.stack([windows[i] for i in chosen])).float()

    head = Head(batch(4 * BATCH)[1], characters)
    if start:
        head.load_state_dict({name: torch.from_numpy(values) for name, values in start.items()})
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    for _ in range(steps):
        chosen, features = batch(BATCH)
        outputs = head(features)
        measured = ~shapes[chosen].isnan()
        misshape = smooth_l1_loss(
            outputs[:, -3:][measured], shapes[chosen][measured], reduction="sum"
        )
        loss = (
            cross_entropy(outputs[:, :-3], labels[chosen], label_smoothing=0.02) + misshape / BATCH
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return {name: values.numpy() for name, values in head.state_dict().items()}
