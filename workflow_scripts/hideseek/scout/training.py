"""Fitting the scout's head."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy, relu, smooth_l1_loss

from hideseek.io.cache import Arrays
from hideseek.scout.backbone import WINDOW
from hideseek.scout.examples import MINED, UNLABELLED, Examples
from hideseek.scout.head import BOX_OUTPUTS

CELL_WIDTH, WINDOW_WIDTH = 48, 128
BATCH = 128
DROPOUT = 0.2
BOX_WEIGHT = 0.5
DOUBT = 0.7  # The exponent of the generalised cross-entropy.


class Head(torch.nn.Module):
    """Turns a window into a logit for the background and for each character, and then a box."""

    def __init__(self, channels: int, characters: int) -> None:
        super().__init__()
        self.cell = torch.nn.Linear(channels, CELL_WIDTH)
        self.window = torch.nn.Linear(WINDOW**2 * CELL_WIDTH, WINDOW_WIDTH)
        self.output = torch.nn.Linear(WINDOW_WIDTH, 1 + characters + BOX_OUTPUTS)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        cells = relu(self.cell(windows.unflatten(1, (WINDOW**2, -1))))
        # Whole cells are dropped, as if something stood in front of them.
        kept = (torch.rand(*cells.shape[:2], 1) > DROPOUT) / (1 - DROPOUT)
        return self.output(relu(self.window((cells * kept).flatten(1))))


def train_head(lots: list[Examples], characters: int, start: Arrays | None, steps: int) -> Arrays:
    torch.set_num_threads(1)  # Sums come out differently on other numbers of threads.
    torch.manual_seed(len(lots))
    windows = [window for lot in lots for window in lot.windows]
    labels = torch.from_numpy(np.concatenate([lot.labels for lot in lots]))
    boxes = torch.from_numpy(np.concatenate([lot.boxes for lot in lots])).float()

    head = Head(len(windows[0]) // WINDOW**2, characters)
    if start:
        head.load_state_dict({name: torch.from_numpy(values) for name, values in start.items()})
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for chosen in torch.randint(len(windows), (steps, BATCH)):
        outputs = head(torch.from_numpy(np.stack([windows[i] for i in chosen.tolist()])).float())
        logits, predicted = outputs[:, :-BOX_OUTPUTS], outputs[:, -BOX_OUTPUTS:]
        class_loss = _class_loss(logits, labels[chosen])
        # This loss aims at the median, so the teacher's occasional box around a head does no harm.
        known = ~boxes[chosen].isnan()
        box_loss = smooth_l1_loss(predicted[known], boxes[chosen][known], reduction="sum", beta=0.2)
        optimiser.zero_grad()
        (class_loss + BOX_WEIGHT * box_loss / BATCH).backward()
        optimiser.step()
        schedule.step()
    return {name: values.numpy() for name, values in head.state_dict().items()}


def _class_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """A mined negative counts less the more it looks like a figure, since some of them are."""
    losses = cross_entropy(
        logits, (labels + 1).clamp(min=0), reduction="none", label_smoothing=0.01
    )
    background = logits.detach().softmax(dim=1)[:, 0]
    weights = torch.where(labels == MINED, background**DOUBT, labels != UNLABELLED)
    return (weights * losses).sum() / (labels != UNLABELLED).sum()
