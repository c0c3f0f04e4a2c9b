"""The learners' probabilities are pooled, with the weights that calibrate them out of fold."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from hideseek.spyc.table.encoding import Array

MIN_PROBABILITY = 1e-4  # Limits one learner's veto.


@dataclass(frozen=True)
class Pool:
    """It mixes a weighted product and a weighted sum of the learners with pure chance."""

    powers: Array
    shares: Array  # Of the product, of each learner, and of the prior.
    prior: Array

    def combine(self, probabilities: np.ndarray) -> np.ndarray:
        """`probabilities` is by learner, row and label."""
        logs = np.log(probabilities + MIN_PROBABILITY)
        product = softmax(np.tensordot(self.powers, logs, 1), axis=1)
        summed = np.tensordot(self.shares[1:-1], probabilities, 1)
        return self.shares[0] * product + summed + self.shares[-1] * self.prior


def fit_pool(probabilities: np.ndarray, labels: np.ndarray) -> Pool:
    learners, rows, _ = probabilities.shape
    prior = np.bincount(labels) / rows

    def pool(parameters: np.ndarray) -> Pool:
        return Pool(parameters[:learners], softmax(parameters[learners:]), prior)

    start = np.concatenate([np.full(learners, 1 / learners), [2], np.zeros(learners + 1)])
    stiffness = np.concatenate([np.full(learners, 2), np.full(learners + 2, 0.1)])

    def loss(parameters: np.ndarray) -> float:
        right = pool(parameters).combine(probabilities)[np.arange(rows), labels]
        # The pull towards the start decides only where the rows are few.
        return (stiffness @ (parameters - start) ** 2 - np.log(right).sum()) / rows

    bounds = [(0, 3)] * learners + [(-10, 10)] * (learners + 2)
    return pool(minimize(loss, start, method="L-BFGS-B", bounds=bounds).x)
