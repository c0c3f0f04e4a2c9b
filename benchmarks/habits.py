"""A second kind of mission table, in which no single column decides.

Each mission belongs to a hidden group with a cell, an agent and habits: some of its numbers are
shifted, and it leans towards some categories. An agent may have several groups in one cell.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import norm

from hideseek.generate.missions import AGENTS, PUBLISHED_GEOMETRY, draw_missions, geometric_cells

GROUPS, NUMBERS, LEVELS = 32, 5, (3, 4, 6)
RANDOM_AGENT_SHARE = 0.06


def draw_habits(count: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the missions and the exact P(agent | row). Each seed has groups of its own."""
    rng = np.random.default_rng(seed)
    table = draw_missions(count, seed)[0].iloc[:, :4]
    cells, cell_shares = geometric_cells(table, PUBLISHED_GEOMETRY)
    homes = np.append(
        np.arange(len(cell_shares)), rng.choice(len(cell_shares), GROUPS, p=cell_shares)
    )
    is_home = cells[:, None] == homes[:GROUPS]
    groups = (is_home * rng.random(is_home.shape)).argmax(axis=1)
    log_likelihoods = np.where(is_home, 0, -np.inf)

    for number in range(NUMBERS):
        is_shifted = rng.random(GROUPS) < rng.uniform(0.2, 0.6)
        means = is_shifted * rng.normal(0, 1.4, GROUPS)
        spreads = np.where(is_shifted, rng.uniform(0.5, 1, GROUPS), 1)
        values = rng.normal(means[groups], spreads[groups])
        log_likelihoods += norm.logpdf(values[:, None], means, spreads)
        table[f"number_{number}"] = np.exp(values / 2) if number % 2 else values
    for levels in LEVELS:
        shares = rng.dirichlet(np.full(levels, rng.choice([1, 3, 10])), GROUPS)
        codes = (rng.random((count, 1)) > shares.cumsum(axis=1)[groups, :-1]).sum(axis=1)
        log_likelihoods += np.log(shares.T[codes])
        table[f"one_of_{levels}"] = [f"kind {code}" for code in codes]

    agents = np.eye(len(AGENTS))[rng.permutation(GROUPS) % len(AGENTS)]
    agents = (1 - RANDOM_AGENT_SHARE) * agents + RANDOM_AGENT_SHARE / len(AGENTS)
    drawn = (rng.random((count, 1)) > agents.cumsum(axis=1)[groups, :-1]).sum(axis=1)
    table["agent"] = np.array(AGENTS)[drawn]
    posterior = pd.DataFrame(softmax(log_likelihoods, axis=1) @ agents, columns=list(AGENTS))
    return table, posterior
