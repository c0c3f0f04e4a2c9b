"""The Spy-C table: missions whose agent follows from two points and one other column.

The meeting point's zone and the radio point's shape put a mission in a cell. Each cell has two
suspects and one clue column that decides between them. The agent is drawn last, from
probabilities computed on the finished row, so those probabilities are the exact posterior.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

AGENTS = ("beaver", "fox", "pigeon", "rabbit", "raccoon")
CATEGORIES = {
    "mission_type": ("extraction", "infiltration", "sabotage", "surveillance"),
    "status": ("active", "dormant", "suspended", "undercover"),
    "speciality": ("codes", "disguise", "forgery", "gadgets"),
    "language_level": ("basic", "conversational", "fluent", "native"),
}
RANGES = {
    "contact_frequency": (0.5, 14.0),
    "duration": (1.0, 90.0),
    "budget": (2_000.0, 120_000.0),
    "discretion_score": (0.0, 100.0),
}
CLUES = (*CATEGORIES, *RANGES)

RADIO_SHAPES = 3
SPIRAL_REACH = 4.0  # in blob radii
ARM_WIDTH = 0.1  # standard deviation, in gaps between arms
FIRST_SUSPECT_SHARE = 0.75  # of a cell's missions
CLUE_SOFTNESS = 0.02  # how gradually a numeric clue changes suspect, as a share of its range
RANDOM_AGENT_SHARE = 0.115


@dataclass(frozen=True)
class Geometry:
    """Where the points lie, and which rules hold in the cells that they form.

    Arm k follows ln r = spiral_rate · (θ + 2π (phase + k / arms)). Any two tables that are drawn
    with one geometry can be train and test.
    """

    spiral_rate: float = 0.19  # negative turns the other way
    arms: int = 3
    phase: float = 0.0  # in turns
    blob_radius: float = 1.8
    blob_share: float = 1 / 3
    disc_radius: float = 1.0
    ring_radii: tuple[float, float] = (1.2, 2.0)  # square radii: max(|x|, |y|)
    frame_radii: tuple[float, float] = (2.2, 2.9)  # clipped at the outer one
    structured: bool = True  # if not, the points are noise and two categories make the cells
    rules_seed: int = 0  # chooses each cell's suspects and clue

    def __post_init__(self) -> None:
        if self.spiral_rate == 0 or self.arms < 1 or self.blob_radius <= 0:
            raise ValueError("a spiral needs a non-zero rate, an arm and a positive blob radius")
        if not 0 <= self.blob_share <= 1:
            raise ValueError(f"blob_share must be between 0 and 1, not {self.blob_share}")
        radii = (0, self.disc_radius, *self.ring_radii, *self.frame_radii)
        if (np.diff(radii) <= 0).any():
            raise ValueError(f"the disc, ring and frame radii must increase, not {radii[1:]}")


PUBLISHED_GEOMETRY = Geometry()


def random_geometry(seed: int) -> Geometry:
    """Returns a geometry of about the published difficulty, with rules of its own."""
    rng = np.random.default_rng([seed, 1])  # Apart from the numbers of a table with this seed.
    # The disc, a gap, the ring, a gap and the frame.
    widths = rng.uniform([0.6, 0.15, 0.5, 0.15, 0.5], [1.4, 0.3, 1.1, 0.3, 1.1])
    disc, ring_start, ring_end, frame_start, frame_end = widths.cumsum().round(2).tolist()
    return Geometry(
        spiral_rate=rng.choice([-1, 1]) * rng.uniform(0.15, 0.35),
        arms=int(rng.integers(2, 5)),
        phase=rng.random(),
        blob_radius=rng.uniform(1.2, 2.4),
        blob_share=rng.uniform(0.25, 0.4),
        disc_radius=disc,
        ring_radii=(ring_start, ring_end),
        frame_radii=(frame_start, frame_end),
        rules_seed=int(rng.integers(2**32)),
    )


def draw_missions(
    count: int, seed: int, geometry: Geometry = PUBLISHED_GEOMETRY
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the missions, and P(agent | row) with one column for each agent."""
    # Each row has its own run of random numbers, so asking for more rows keeps the first ones.
    uniform = np.random.default_rng(seed).random((count, 8 + len(CLUES))).T
    meeting, radio, clues, agent_draw = uniform[:4], uniform[4:7], uniform[7:-1], uniform[-1]

    if geometry.structured:
        points = (*_meeting_points(meeting, geometry), *_radio_points(radio, geometry))
    else:
        points = (*3 * ndtri(meeting[:2]), *ndtri(radio[:2]))
    names = ["meeting_x", "meeting_y", "radio_x", "radio_y"]
    table = pd.DataFrame(np.column_stack(points).round(4), columns=names)
    for column, quantile in zip(CLUES, clues, strict=True):
        table[column] = _clue_values(column, quantile)

    probabilities = _posterior(table, geometry)
    thresholds = probabilities.cumsum(axis=1)[:, :-1]
    table["agent"] = np.array(AGENTS)[(agent_draw[:, None] > thresholds).sum(axis=1)]
    return table, pd.DataFrame(probabilities, columns=list(AGENTS))


def _meeting_points(uniform: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    zone, along, around, across = uniform
    arm_radius = geometry.blob_radius * SPIRAL_REACH**along
    arm = np.floor(around * geometry.arms) + ARM_WIDTH * ndtri(across)
    turns = geometry.phase + arm / geometry.arms
    arm_angle = np.log(arm_radius) / geometry.spiral_rate - 2 * np.pi * turns

    in_blob = zone < geometry.blob_share
    radius = np.where(in_blob, geometry.blob_radius * along**0.75, arm_radius)
    angle = np.where(in_blob, 2 * np.pi * around, arm_angle)
    return radius * np.cos(angle), radius * np.sin(angle)


def _radio_points(uniform: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    shape, outward, around = uniform
    direction = np.array([np.cos(2 * np.pi * around), np.sin(2 * np.pi * around)])
    on_square = direction / np.abs(direction).max(axis=0)
    disc = direction * geometry.disc_radius * np.sqrt(outward)
    ring = on_square * np.interp(outward, (0, 1), geometry.ring_radii)
    # The last fifth piles up on the outer edge, as clipped points do.
    frame = on_square * np.interp(outward, (0, 0.8), geometry.frame_radii)
    x, y = np.choose((shape * RADIO_SHAPES).astype(int), [disc, ring, frame])
    return x, y


def _clue_values(column: str, quantile: np.ndarray) -> np.ndarray:
    if column in CATEGORIES:
        values = np.array(CATEGORIES[column])
        return values[(quantile * len(values)).astype(int)]
    return np.interp(quantile, (0, 1), RANGES[column]).round(2)


def _posterior(table: pd.DataFrame, geometry: Geometry) -> np.ndarray:
    if geometry.structured:
        cells, cell_shares = geometric_cells(table, geometry)
        clues = list(CLUES)
    else:
        cells, cell_shares = _categorical_cells(table)
        clues = [clue for clue in CLUES if clue not in ("mission_type", "status")]

    rng = np.random.default_rng(geometry.rules_seed)
    rng.shuffle(clues)
    probabilities = np.zeros((len(table), len(AGENTS)))
    workload = np.zeros(len(AGENTS))
    for cell, share in enumerate(cell_shares):
        # The two least busy agents take the cell, which keeps the agents balanced.
        suspects = np.lexsort((rng.random(len(AGENTS)), workload))[:2]
        workload[suspects] += share * np.array([FIRST_SUSPECT_SHARE, 1 - FIRST_SUSPECT_SHARE])
        rows = cells == cell
        first = _chance_of_first_suspect(table.loc[rows], clues[cell % len(clues)])
        probabilities[rows, suspects[0]] = first
        probabilities[rows, suspects[1]] = 1 - first
    return (1 - RANDOM_AGENT_SHARE) * probabilities + RANDOM_AGENT_SHARE / len(AGENTS)


def geometric_cells(table: pd.DataFrame, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """Returns each row's cell, and each cell's expected share of the rows."""
    x, y = table["meeting_x"].to_numpy(), table["meeting_y"].to_numpy()
    radius = np.maximum(np.hypot(x, y), 1e-9)
    turns = (np.log(radius) / geometry.spiral_rate - np.arctan2(y, x)) / (2 * np.pi)
    arm = np.rint((turns - geometry.phase) * geometry.arms).astype(int) % geometry.arms
    zone = np.where(radius < geometry.blob_radius, 0, 1 + arm)

    square_radius = table[["radio_x", "radio_y"]].abs().max(axis=1).to_numpy()
    shape = np.digitize(square_radius, [geometry.ring_radii[0], geometry.frame_radii[0]])

    arm_share = (1 - geometry.blob_share) / geometry.arms
    zone_shares = np.array([geometry.blob_share] + [arm_share] * geometry.arms)
    return zone * RADIO_SHAPES + shape, zone_shares.repeat(RADIO_SHAPES) / RADIO_SHAPES


def _categorical_cells(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    statuses = len(CATEGORIES["status"])
    count = len(CATEGORIES["mission_type"]) * statuses
    cells = _codes(table, "mission_type") * statuses + _codes(table, "status")
    return cells, np.full(count, 1 / count)


def _chance_of_first_suspect(table: pd.DataFrame, clue: str) -> np.ndarray:
    if clue in CATEGORIES:
        return _codes(table, clue) < FIRST_SUSPECT_SHARE * len(CATEGORIES[clue])
    quantile = np.interp(table[clue], RANGES[clue], (0, 1))
    return expit((FIRST_SUSPECT_SHARE - quantile) / CLUE_SOFTNESS)


def _codes(table: pd.DataFrame, column: str) -> np.ndarray:
    return pd.Index(CATEGORIES[column]).get_indexer(table[column])
