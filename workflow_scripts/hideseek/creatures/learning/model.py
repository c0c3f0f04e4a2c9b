"""Trains on augmented copies, chooses the view that suits them, and calibrates the answers."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from hideseek.creatures.learning.changes import Changes
from hideseek.creatures.learning.damage import find_damage, mended
from hideseek.creatures.learning.ridge import (
    KERNEL_WIDTH,
    assign_folds,
    calibrate,
    fit_ridge,
    held_out_scores,
    kernel,
)
from hideseek.creatures.learning.views import PARTS, VIEWS, are_drawings, ink, parts
from hideseek.io.cache import Arrays

log = logging.getLogger(__name__)

UPRIGHT_COPIES = 15  # Of each training image.
TURNED_COPIES = 36
MAX_ROUNDS = 72  # More copies of one image add nothing.
MAX_COPIES = 4000  # Time grows with the cube of this.
FAITHFUL_COPIES = 400  # This many are not bent, and stand in for test images when held out.
TRIAL_COPIES = 800  # Views are compared on this many.
USUAL_DISTANCE = 0.7 * KERNEL_WIDTH  # The mean squared distance of two images' features.
CLEAR_GAIN = 1.5  # In standard errors. A later view must beat an earlier one by this much.
MIN_GAIN = 0.02  # And by this much log loss.
CHANCE_LEVEL = 0.01


class Copies(NamedTuple):
    """Changed copies of the training images, in rounds that have one copy of each."""

    parts: dict[str, np.ndarray]
    originals: np.ndarray
    targets: np.ndarray  # One-hot labels.
    folds: np.ndarray
    checked: np.ndarray  # The rows that stand in for test images.

    def cross_validate(self, similarities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns held-out scores and the targets for the checked rows."""
        scores = held_out_scores(similarities, self.targets, self.folds)
        return scores[self.checked], self.targets[self.checked]

    @property
    def images_checked(self) -> int:
        return len(np.unique(self.originals[self.checked]))


def fit(
    images: Sequence[np.ndarray], labels: np.ndarray, tested: Sequence[np.ndarray], changes: Changes
) -> Arrays:
    """Learns from training images, their classes' numbers, and unlabelled test images."""
    mend, view = _choose_view(images, labels, changes, unknown=not tested)
    wanted = (UPRIGHT_COPIES if changes.upright else TURNED_COPIES) * len(images)
    count = min(MAX_COPIES, max(TRIAL_COPIES, wanted))
    copies = _copies(images, labels, changes, mend, count, VIEWS[view])
    model = {"mend": np.array(mend), "view": np.array(view), "scales": _scales(copies.parts)}
    examples = _joined(copies.parts, model["scales"])
    unlabelled = np.unique(_features(model, tested), axis=0) if tested else examples[:0]
    rows = np.vstack([examples, unlabelled])
    similarities = kernel(rows, rows)
    scores, targets = copies.cross_validate(similarities)
    sharpness, _ = calibrate(scores, targets, copies.images_checked)
    if len(scores):
        log.debug(
            "The classifier looks at %s, and names %.1f%% of the held-out copies.",
            *(" and ".join(VIEWS[view]), 100 * _accuracy(scores, targets)),
        )
    drawings = np.array([ink(pixels) for pixels in images])
    return model | {
        **fit_ridge(similarities, copies.targets)._asdict(),
        "rows": rows,
        "sharpness": np.array(sharpness),
        "drawings": drawings,
        "labels": labels,
        "originals": copies.originals,
    }


def predict(model: Arrays, images: Sequence[np.ndarray]) -> np.ndarray:
    """Returns a row of class probabilities for each image."""
    similarities = kernel(_features(model, images), model["rows"])
    # One row at a time, since a matrix product's rounding depends on the batch.
    scores = np.array([row @ model["weights"] for row in similarities], float)
    # An image that was learned from would be too sure of its own pseudo-label.
    asked, learned = np.nonzero(similarities[:, len(model["originals"]) :] == 1)
    scores[asked] = model["unlabelled_scores"][learned]
    return scipy.special.softmax(model["sharpness"] * scores, axis=1)


def stages(model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
    """Returns what was removed, the ink that was left, and the answer's most alike example."""
    originals = model["originals"]
    similarities = kernel(_features(model, [pixels]), model["rows"][: len(originals)])[0]
    of_the_answer = model["labels"][originals] == predict(model, [pixels]).argmax()
    match = model["drawings"][originals[(similarities + of_the_answer).argmax()]]
    if model["mend"]:
        return [find_damage(pixels).covered, ink(mended(pixels)), match]
    return [np.zeros(pixels.shape[:2], bool), ink(pixels), match]


def warn_if_no_better_than_chance(images: Sequence[np.ndarray], labels: np.ndarray) -> None:
    """Warns when no view of the training images predicts their labels."""
    originals = _as_copies(parts(images, PARTS), labels, rounds=1, faithful=1)
    if not (count := originals.images_checked):
        return
    accuracy = max(_accuracy(*_try_view(originals, view)) for view in VIEWS)
    chance = np.bincount(labels[originals.checked]).max() / count
    # A handful of images cannot beat chance for certain, however well they are named.
    could_be_luck = scipy.special.bdtrc(round(accuracy * count) - 1, count, chance) > CHANCE_LEVEL
    if could_be_luck and accuracy < (1 + chance) / 2:
        log.warning(
            "WARNING: cross-validation names %.0f%% of the training images, which is no better "
            "than chance (%.0f%%), so the answers are guesses. Check that the labels belong to "
            "these images, and see creatures_id_column and creatures_label_column.",
            *(100 * accuracy, 100 * chance),
        )


def _choose_view(
    images: Sequence[np.ndarray], labels: np.ndarray, changes: Changes, unknown: bool
) -> tuple[bool, int]:
    """Returns whether to mend images, and the number of the view that cross-validates best."""
    # Test images that are no worse than the training images may be damaged all the same.
    options = [True, False] if changes.donors or unknown else [False, True]
    numbers = np.roll(range(len(VIEWS)), 0 if are_drawings(images) else len(VIEWS) // 2)
    chosen, lowest = (options[0], numbers[0]), None
    for mend in options:
        copies = _copies(images, labels, changes, mend, TRIAL_COPIES, PARTS)
        if not (count := copies.images_checked):
            break
        for number in numbers:
            by_copy = calibrate(*_try_view(copies, VIEWS[number]), count)[1]
            losses = by_copy.reshape(-1, count).mean(axis=0)
            if lowest is None or _is_clear(lowest - losses):
                chosen, lowest = (mend, number), losses
    return chosen


def _is_clear(gains: np.ndarray) -> bool:
    return bool(gains.mean() > MIN_GAIN + CLEAR_GAIN * gains.std() / np.sqrt(len(gains)))


def _try_view(copies: Copies, view: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    used = {name: copies.parts[name] for name in view}
    rows = _joined(used, _scales(used))
    return copies.cross_validate(kernel(rows, rows))


def _copies(
    images: Sequence[np.ndarray],
    labels: np.ndarray,
    changes: Changes,
    mend: bool,
    count: int,
    names: Sequence[str],
) -> Copies:
    rounds = min(MAX_ROUNDS, max(1, count // len(images)))
    faithful = max(1, min(rounds // 2, FAITHFUL_COPIES // len(images)))
    if changes.upright and not changes.donors:  # They would all be much the same.
        faithful = 1
    if mend and not changes.donors:  # Damage is harder to find once an image has been bent.
        images = [mended(pixels) for pixels in images]
    random = np.random.default_rng(0)
    copies = [
        changes.copy_of(pixels, random, bend=number >= faithful)
        for number in range(rounds)
        for pixels in images
    ]
    if mend and changes.donors:
        copies = [mended(pixels) for pixels in copies]
    return _as_copies(parts(copies, names), labels, rounds, faithful)


def _as_copies(
    described: dict[str, np.ndarray], labels: np.ndarray, rounds: int, faithful: int
) -> Copies:
    originals = np.tile(np.arange(len(labels)), rounds)
    targets = np.eye(labels.max() + 1, dtype=np.float32)[labels[originals]]
    folds = assign_folds(labels)[originals]
    checked = np.flatnonzero(folds[: faithful * len(labels)] >= 0)
    return Copies(described, originals, targets, folds, checked)


def _scales(described: dict[str, np.ndarray]) -> np.ndarray:
    """Returns the factors that give each part an equal say in the distance between images."""
    distances = np.array([2 * rows.var(axis=0).sum() + 1e-2 for rows in described.values()])
    return np.sqrt(USUAL_DISTANCE / len(described) / distances)


def _joined(described: dict[str, np.ndarray], scales: np.ndarray) -> np.ndarray:
    scaled = [rows * scale for rows, scale in zip(described.values(), scales, strict=True)]
    return np.hstack(scaled).round().astype(np.int16)


def _features(model: Arrays, images: Sequence[np.ndarray]) -> np.ndarray:
    if model["mend"]:
        images = [mended(pixels) for pixels in images]
    return _joined(parts(images, VIEWS[model["view"]]), model["scales"])


def _accuracy(scores: np.ndarray, targets: np.ndarray) -> float:
    return float(np.mean(scores.argmax(axis=1) == targets.argmax(axis=1)))
