"""Estimates how test images differ from training images, and augments training images alike.

Each statistic is also computed on the training images, as a control. So strokes that look like
damage, or classes that are each other's mirror image, are not mistaken for changes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from hideseek.creatures.learning.damage import Damage, find_damage, inpaint_mask, inpainted
from hideseek.creatures.learning.descriptors import (
    MIDDLE,
    centre_and_covariance,
    centred,
    gradient_histogram,
    ink,
)
from hideseek.creatures.matching.evidence import SIDE

MAX_COMPARED = 250  # Training images, and as many test images.
MIN_COMPARED = 15  # With fewer test images, mirroring, zoom and shift are not estimated.
STEPS = 24  # Rotations are measured in this many steps around the circle.
STEP = 360 / STEPS
ANY_ANGLE = np.full(STEPS, 1 / STEPS)
UPRIGHT = np.eye(STEPS)[0]
UPRIGHT_OR_ANY = (UPRIGHT + ANY_ANGLE) / 2
MIN_SEVERITY = (0.3, 3.0)  # Damaged test images exceed one of these in `_severity`.
MIN_HANDEDNESS = 0.5  # Below this, the training images look much the same in a mirror.
OUTLIER_SHARE = 0.1  # This share of the images may match best at any angle at all.
# Log-likelihood penalties, which favour the simple distributions of rotations.
ROTATION_PENALTY = 4.0
OFFSET_PENALTY = 0.5  # For each image, if the distribution excludes upright.
STRAIN = 0.08  # The standard deviation of a bent copy's stretch and shear.
WOBBLE = 0.03  # That of its local shifts, as a share of the side.


@dataclass(frozen=True)
class Augmentation:
    """Random changes to an image. The defaults apply when there are no unlabelled test images."""

    # (STEPS,) each angle's probability.
    rotations: np.ndarray = field(default_factory=UPRIGHT_OR_ANY.copy)
    mirrored: bool = False
    zoom: float = 1.0
    shift: float = 0.0  # A standard deviation, as a share of the side.
    donors: Sequence[tuple[np.ndarray, Damage]] = ()  # Test images whose damage is copied.
    own_noise: float = 0.0  # The noise that the training images have already.

    @property
    def upright(self) -> bool:
        """Tells whether no image is rotated by more than 45°."""
        return not self.rotations[STEPS // 8 + 1 : -STEPS // 8].any()

    @property
    def is_slight(self) -> bool:
        """Tells whether the test images are upright, and no more damaged than in training."""
        return self.upright and not self.donors

    def __str__(self) -> str:
        turned = f"turned over {np.count_nonzero(self.rotations) * STEP:.0f}°"
        return ", ".join(
            [
                "upright" if self.rotations[0] == 1 else turned,
                "mirrored" if self.mirrored else "not mirrored",
                "damaged" if self.donors else "not damaged",
            ]
        )

    def copy_of(
        self, pixels: np.ndarray, random: np.random.Generator, bend: bool = False
    ) -> np.ndarray:
        """Returns a randomly augmented copy. `bend` adds an elastic distortion."""
        if self.mirrored and random.random() < 0.5:
            pixels = pixels[:, ::-1]
        moved = self._moved(pixels, random, bend)
        return self._damaged(moved, random) if self.donors else moved

    def _damaged(self, pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Returns the image with one test image's noise level, rectangles and white marks."""
        donor, (occluded, noise) = self.donors[int(random.integers(len(self.donors)))]
        height, width = pixels.shape[:2]
        channels = 1 if (donor == donor[..., :1]).all() else 3
        extra = np.sqrt(max(0, noise**2 - self.own_noise**2))
        noisy = (pixels + random.normal(0, extra, (height, width, channels))).round().clip(0, 255)
        occluded, donor = (
            cv2.resize(values, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
            for values in (occluded.astype(np.uint8), donor)
        )
        return np.where(occluded[..., None], donor, noisy).astype(np.uint8)

    def _moved(self, pixels: np.ndarray, random: np.random.Generator, bend: bool) -> np.ndarray:
        height, width = pixels.shape[:2]
        step = random.choice(STEPS, p=self.rotations)
        # The rotations may be a range, with all the angles between the steps.
        angle = (step - (random.random() if self.rotations[step - 1] else 0)) * STEP
        turn = cv2.getRotationMatrix2D((0, 0), -angle, 1 / self.zoom)[:, :2]
        middle = np.array([width - 1, height - 1]) / 2
        side = max(width, height)
        points = np.indices((width, height)).T - middle + side * random.normal(0, self.shift, 2)
        if bend:
            turn = turn @ (np.eye(2) + random.normal(0, STRAIN, (2, 2)))
            wobble = random.normal(0, WOBBLE * side, (4, 4, 2))
            points += cv2.resize(wobble, (width, height), interpolation=cv2.INTER_CUBIC)
        across, down = (points @ turn.T + middle).astype(np.float32).transpose(2, 0, 1)
        return cv2.remap(pixels, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def estimate_augmentation(
    images: Sequence[np.ndarray], labels: np.ndarray, tested: Sequence[np.ndarray]
) -> Augmentation:
    """Compares training images with a fair sample of test images, whose labels are not needed."""
    if not tested:
        return Augmentation()
    random = np.random.default_rng(0)
    # The first image of each class comes first, then the second of each, and so on.
    ranks = np.tril(labels == labels[:, None]).sum(axis=1)
    chosen = np.argsort(ranks, kind="stable")[:MAX_COMPARED]
    images, labels, tested = [images[i] for i in chosen], labels[chosen], tested[:MAX_COMPARED]
    augmentation = _estimate_damage(images, tested)

    # The controls are training images that are damaged as the test images are, and not moved.
    originals = np.arange(MAX_COMPARED if augmentation.donors else len(images)) % len(images)
    # A control must not match its own original. If its class has no other image, it is bent.
    paired = np.bincount(labels)[labels] > 1
    copies = [augmentation.copy_of(images[i], random, bend=not paired[i]) for i in originals]
    controls, seen = (
        [ink(inpainted(pixels) if augmentation.donors else pixels) for pixels in group]
        for group in (copies, tested)
    )
    poses = np.array([_in_every_pose(ink(pixels)) for pixels in images])
    expected, observed = (_similarities(drawings, poses) for drawings in (controls, seen))
    expected[np.arange(len(originals)), originals] *= ~paired[originals, None, None]
    expected, observed = expected.max(axis=1), observed.max(axis=1)

    best_steps = (found.max(axis=1).argmax(axis=1) for found in (expected, observed))
    rotations = _estimate_rotations(*best_steps)
    if len(tested) < MIN_COMPARED:
        return replace(augmentation, rotations=rotations)
    usual = _handedness(expected, rotations if rotations[0] else UPRIGHT)
    mirrored = usual > MIN_HANDEDNESS and _handedness(observed, rotations) < usual / 2
    zoom, shift = _estimate_placement(controls, seen)
    return replace(augmentation, rotations=rotations, mirrored=mirrored, zoom=zoom, shift=shift)


def _estimate_damage(images: Sequence[np.ndarray], tested: Sequence[np.ndarray]) -> Augmentation:
    own, seen = ([(pixels, find_damage(pixels)) for pixels in group] for group in (images, tested))
    before, after = (np.array([_severity(*pair) for pair in group]) for group in (own, seen))
    error = np.sqrt(before.var(axis=0) / len(before) + after.var(axis=0) / len(after))
    if (after.mean(axis=0) - before.mean(axis=0) - 2 * error < MIN_SEVERITY).all():
        return Augmentation(UPRIGHT)
    return Augmentation(UPRIGHT, donors=seen, own_noise=np.median(before[:, 1]))


def _severity(pixels: np.ndarray, damage: Damage) -> tuple[float, float]:
    """Returns how much inpainting changes the image, and its noise, in levels of brightness."""
    return cv2.absdiff(pixels, inpaint_mask(pixels, damage.occluded)).mean(), damage.noise


def _in_every_pose(drawing: np.ndarray) -> np.ndarray:
    """Returns features (2, STEPS, values) of the drawing, plain and mirrored, at every angle."""
    plain = centred(drawing)
    turns = [cv2.getRotationMatrix2D((MIDDLE, MIDDLE), step * STEP, 1) for step in range(STEPS)]
    return np.array(
        [
            [gradient_histogram(cv2.warpAffine(values, turn, (SIDE, SIDE))) for turn in turns]
            for values in (plain, np.fliplr(plain))
        ]
    )


def _similarities(drawings: Sequence[np.ndarray], poses: np.ndarray) -> np.ndarray:
    """Returns cosine similarities, as (drawings, training images, 2, STEPS)."""
    features = np.array([gradient_histogram(centred(drawing)) for drawing in drawings])
    return np.tensordot(features, poses, axes=(1, -1))


def _estimate_rotations(expected: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Returns the likeliest (STEPS,) distribution of rotations.

    `expected` and `observed` are the best-matching steps of the controls and of the test images.
    """
    # Even upright images match at other angles, where they lean or where a shape is symmetric.
    both_ways = np.append(expected, -expected) % STEPS
    counts = np.bincount(both_ways, minlength=STEPS)
    counts[0] = counts.max()  # If another angle leads, one class is a rotation of another.
    errors = counts / counts.sum()
    errors = 0.8 * errors + 0.1 * (np.roll(errors, 1) + np.roll(errors, -1))
    spread = np.array([np.roll(errors, step) for step in range(STEPS)])
    candidates, costs = zip(*_candidate_rotations(len(observed)), strict=True)
    probabilities = (1 - OUTLIER_SHARE) * np.array(candidates) @ spread + OUTLIER_SHARE / STEPS
    return candidates[(np.log(probabilities)[:, observed].sum(axis=1) - costs).argmax()]


def _candidate_rotations(images: int) -> Iterator[tuple[np.ndarray, float]]:
    """Yields candidate distributions over the steps, each with a log-likelihood penalty."""
    yield UPRIGHT_OR_ANY, 0
    yield UPRIGHT, ROTATION_PENALTY / 2
    yield ANY_ANGLE, ROTATION_PENALTY / 2
    yield (np.arange(STEPS) % (STEPS // 4) == 0) / 4, ROTATION_PENALTY
    distances = np.minimum(np.arange(STEPS), np.arange(STEPS, 0, -1))
    for reach in range(STEPS // 4 + 1):
        arc = (distances <= reach) / (2 * reach + 1)
        for middle in range(STEPS):
            rotations = np.roll(arc, middle)
            # Upside-down images of some classes look just like upright ones of others.
            yield rotations, 2 * ROTATION_PENALTY + (0 if rotations[0] else OFFSET_PENALTY * images)


def _handedness(similarities: np.ndarray, rotations: np.ndarray) -> float:
    """Returns 1 if all drawings match better unmirrored, and 0 if as many match better mirrored."""
    near = (rotations + np.roll(rotations, 1) + np.roll(rotations, -1)) > 0
    plain, mirrored = similarities[..., near].max(axis=2).T
    return float((plain - mirrored).sum() / (np.abs(plain - mirrored).sum() + 1e-6))


def _estimate_placement(
    controls: Sequence[np.ndarray], seen: Sequence[np.ndarray]
) -> tuple[float, float]:
    """Returns the test drawings' relative size, and the standard deviation of their shift."""
    sizes, offsets = [], []
    for drawings in (controls, seen):
        centres, covariances = zip(*map(centre_and_covariance, drawings), strict=True)
        sizes.append(np.median(np.trace(covariances, axis1=1, axis2=2)))
        offsets.append(np.mean(((np.array(centres) - MIDDLE) / SIDE) ** 2))
    return float(np.sqrt(sizes[1] / sizes[0])), float(np.sqrt(max(0, offsets[1] - offsets[0])))
