"""Fits ridge classifiers on augmented training images, and pools them by cross-validation."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np
import scipy

from hideseek.creatures.learning.augmentation import Augmentation
from hideseek.creatures.learning.damage import find_damage, inpainted
from hideseek.creatures.learning.descriptors import compute_descriptors, ink
from hideseek.creatures.learning.kernels import KERNEL_WIDTH, fit_ridge, kernel
from hideseek.io.cache import Arrays

log = logging.getLogger(__name__)

# Each classifier's descriptors.
CLASSIFIERS = {
    "strokes": ("strokes", "centred strokes"),
    "centred strokes": ("centred strokes",),
    "shading": ("shading",),
    "colours": ("colours",),
}
UPRIGHT_ROUNDS = 15  # A round has one copy of each training image.
TURNED_ROUNDS = 36
MAX_ROUNDS = 72
MIN_COPIES = 800
MAX_COPIES = 4000  # Time grows with the cube of this.
MEAN_SQUARED_DISTANCE = 0.7 * KERNEL_WIDTH  # Between two images' scaled features.
MIN_ERROR_RATIO = 1.1  # A smaller difference in leave-one-out error is taken for noise.
SIGNIFICANCE_LEVEL = 0.01
# The Gaussian prior on the pooling weights: the sum of its means, and its deviation.
PRIOR_TOTAL = 12.0
PRIOR_DEVIATION = 5.0


def fit(
    images: Sequence[np.ndarray],
    labels: np.ndarray,
    tested: Sequence[np.ndarray],
    augmentation: Augmentation,
    validation: Sequence[np.ndarray],
) -> Arrays:
    """Returns the classifiers, their pooling `weights`, and the pool's held-out `accuracy`.

    `tested` are unlabelled test images. `validation` are whole rounds of copies of `images`.
    """
    count = len(images)
    inpaint = bool(augmentation.donors) or _inpainting_helps(images, labels, default=not tested)
    wanted = max(MIN_COPIES, (UPRIGHT_ROUNDS if augmentation.upright else TURNED_ROUNDS) * count)
    rounds = min(MAX_ROUNDS, min(MAX_COPIES, wanted) // count)
    # Damage in the training images is harder to find after bending, so it is removed first.
    sources = [inpainted(one) for one in images] if inpaint and not augmentation.donors else images
    random = np.random.default_rng(1)
    bent = [
        augmentation.copy_of(sources[row % count], random, bend=True)
        for row in range(len(validation), rounds * count)
    ]
    known = len(validation) + len(bent)
    prepared = [
        *_prepared(validation, inpaint),
        *_prepared(bent, bool(augmentation.donors)),
        *_prepared(tested, inpaint),
    ]
    descriptors = compute_descriptors(prepared, _descriptor_names(CLASSIFIERS))

    model = {"inpaint": np.array(inpaint), "labels": labels}
    model["drawings"] = np.array([ink(pixels) for pixels in images])
    held_out = []
    for name, used in CLASSIFIERS.items():
        parts = [descriptors[part] for part in used]
        scales = _scales([part[:known] for part in parts])
        rows = _joined(parts, scales)
        rows = np.vstack([rows[:known], np.unique(rows[known:], axis=0)])
        values = rows.astype(float)  # One array on both sides halves the product's work.
        ridge = fit_ridge(kernel(values, values), labels, known // count)
        model |= {
            f"{name}.rows": rows,
            f"{name}.scales": scales,
            f"{name}.coefficients": ridge.coefficients,
            f"{name}.unlabelled_scores": ridge.unlabelled_scores,
        }
        held_out.append(ridge.held_out_scores[: len(validation)])
    return model | _pool(np.array(held_out), labels)


def predict(model: Arrays, images: Sequence[np.ndarray]) -> np.ndarray:
    """Returns class probabilities, of shape (images, classes)."""
    weights = {name: w for name, w in zip(CLASSIFIERS, model["weights"], strict=True) if w}
    prepared = _prepared(images, bool(model["inpaint"]))
    descriptors = compute_descriptors(prepared, _descriptor_names(weights))
    logits = np.zeros((len(images), model["labels"].max() + 1))
    for name, weight in weights.items():
        similarities = _similarities(model, name, descriptors)
        coefficients, learned = model[f"{name}.coefficients"], model[f"{name}.unlabelled_scores"]
        # One row at a time, since a matrix product's rounding depends on the batch.
        rows = np.array([row @ coefficients for row in similarities])
        # An image that was self-trained on gets its leave-one-out score, which is not inflated.
        asked, same = np.nonzero(similarities[:, len(coefficients) - len(learned) :] == 1)
        rows[asked] = learned[same]
        logits += weight * rows
    return scipy.special.softmax(logits, axis=1)


def stages(model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
    """Returns the inpainting mask, the ink, and the predicted class's nearest training image."""
    removed = find_damage(pixels).occluded & model["inpaint"]
    prepared = _prepared([pixels], bool(model["inpaint"]))
    descriptors = compute_descriptors(prepared, CLASSIFIERS["strokes"])
    copies = len(model["strokes.rows"]) - len(model["strokes.unlabelled_scores"])
    similarities = _similarities(model, "strokes", descriptors)[0, :copies]
    by_image = similarities.reshape(-1, len(model["labels"])).max(axis=0)
    match = (by_image + (model["labels"] == predict(model, [pixels]).argmax())).argmax()
    return [removed, ink(prepared[0]), model["drawings"][match]]


def chance_warning(images: Sequence[np.ndarray], labels: np.ndarray) -> str | None:
    """Returns a warning if no descriptor predicts the labels in leave-one-out validation."""
    paired = np.bincount(labels)[labels] > 1
    if not (count := paired.sum()):
        return None
    descriptors = compute_descriptors(images, _descriptor_names(CLASSIFIERS))
    answers = [_leave_one_out(rows, labels).argmax(axis=1) for rows in descriptors.values()]
    accuracy = np.equal(answers, labels)[:, paired].mean(axis=1).max()
    chance = np.bincount(labels[paired]).max() / count
    # With a handful of images, even a perfect accuracy is not significant.
    is_insignificant = (
        scipy.special.bdtrc(round(accuracy * count) - 1, count, chance) > SIGNIFICANCE_LEVEL
    )
    if not is_insignificant or accuracy >= (1 + chance) / 2:
        return None
    return (
        f"The cross-validated accuracy on the training images is {accuracy:.0%}, no better than "
        f"chance ({chance:.0%}), so the answers are guesses. Check that the labels belong to "
        "these images."
    )


def _pool(held_out: np.ndarray, labels: np.ndarray) -> Arrays:
    """Fits non-negative weights to scores of shape (classifiers, copies, classes), by log loss."""
    truth = np.resize(labels, held_out.shape[1])
    paired = np.bincount(labels)[truth] > 1  # A class's only image cannot be held out.
    scores, targets = held_out[:, paired], np.eye(labels.max() + 1)[truth[paired]]
    rounds = len(truth) / len(labels)  # All copies of an image count as one observation.
    prior = np.full(len(scores), PRIOR_TOTAL / len(scores))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = scipy.special.log_softmax(np.tensordot(weights, scores, axes=1), axis=1)
        offsets = (weights - prior) / PRIOR_DEVIATION
        loss = offsets @ offsets / 2 - (logs * targets).sum() / rounds
        gradient = offsets / PRIOR_DEVIATION + np.tensordot(scores, np.exp(logs) - targets) / rounds
        return loss, gradient

    bounds = [(0, None)] * len(prior)
    weights = scipy.optimize.minimize(loss_and_gradient, prior, jac=True, bounds=bounds).x
    for name, weight, rows in zip(CLASSIFIERS, weights, held_out, strict=True):
        own = np.mean(rows.argmax(axis=1) == truth)
        log.debug("Classifier '%s': held-out accuracy %.3f, weight %.1f.", name, own, weight)
    accuracy = np.mean(np.tensordot(weights, held_out, axes=1).argmax(axis=1) == truth)
    log.debug("Pool: held-out accuracy %.3f.", accuracy)
    return {"weights": weights, "accuracy": np.array(accuracy)}


def _inpainting_helps(images: Sequence[np.ndarray], labels: np.ndarray, default: bool) -> bool:
    """Compares leave-one-out errors with and without inpainting. A near tie gives `default`.

    It helps if the training images are damaged too, and harms if the shapes are rectangles.
    """
    errors = {}
    for inpaint in (False, True):
        (rows,) = compute_descriptors(_prepared(images, inpaint), ["centred strokes"]).values()
        residuals = _leave_one_out(rows, labels) - np.eye(labels.max() + 1)[labels]
        errors[inpaint] = np.mean(residuals**2)
    return default != (errors[default] > MIN_ERROR_RATIO * errors[not default])


def _leave_one_out(descriptor: np.ndarray, labels: np.ndarray) -> np.ndarray:
    rows = _joined([descriptor], _scales([descriptor]))
    return fit_ridge(kernel(rows, rows), labels, rounds=1).held_out_scores


def _prepared(images: Sequence[np.ndarray], inpaint: bool) -> Sequence[np.ndarray]:
    return [inpainted(pixels) for pixels in images] if inpaint else images


def _descriptor_names(classifiers: Iterable[str]) -> list[str]:
    return sorted({part for name in classifiers for part in CLASSIFIERS[name]})


def _scales(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Returns factors with which each part adds an equal share of the mean squared distance."""
    distances = np.array([2 * rows.var(axis=0).sum() + 1e-2 for rows in parts])
    return np.sqrt(MEAN_SQUARED_DISTANCE / len(parts) / distances)


def _joined(parts: Sequence[np.ndarray], scales: np.ndarray) -> np.ndarray:
    scaled = [rows * scale for rows, scale in zip(parts, scales, strict=True)]
    return np.hstack(scaled).round().astype(np.int16)


def _similarities(model: Arrays, name: str, descriptors: Arrays) -> np.ndarray:
    parts = [descriptors[part] for part in CLASSIFIERS[name]]
    return kernel(_joined(parts, model[f"{name}.scales"]), model[f"{name}.rows"])
