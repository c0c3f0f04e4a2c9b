"""Running converted models in ONNX Runtime, on the CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import onnxruntime

from hideseek.models.cards import Engine, ModelCard, Precision


def cpu_engine(card: ModelCard, precision: Precision, threads: int) -> Engine:
    """Runs each pass on a thread of its own, which is faster than sharing a pass out.

    There are no batches: int8 scales by its whole input, so a batch would mix answers.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        card.graph(precision), options, providers=["CPUExecutionProvider"]
    )

    def run(pictures: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        def run_one(pixels: np.ndarray) -> list[np.ndarray]:
            return [part[0] for part in session.run(None, {"pixels": pixels[None]})]

        return list(_workers(threads).map(run_one, pictures))

    return run


@cache
def _workers(threads: int) -> ThreadPoolExecutor:
    """Returns one pool for all models, so that together they keep to the job's threads."""
    return ThreadPoolExecutor(threads)
