"""Runs converted models in ONNX Runtime, on the CPU."""

import os
import platform
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import onnxruntime

_calls: list["CpuEngine"] = []  # Those in progress, from any thread.
_loading = threading.Lock()


class CpuEngine:
    """Runs a graph on each input alone, since int8 scales would depend on the rest of a batch.

    One pass for each thread is the fastest way through many inputs. Passes that would leave most
    threads idle are spread over all of them. The outputs are the same either way.
    """

    def __init__(self, graph: Path, threads: int) -> None:
        self._graph, self._threads = graph, threads
        self._sessions: dict[tuple[int, int], onnxruntime.InferenceSession] = {}

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        """Returns the graph's outputs for each input, without the batch axis."""
        _calls.append(self)
        try:
            left_over = len(inputs) % self._threads
            is_spread = 2 * left_over <= self._threads and len(_calls) == 1
            pooled = len(inputs) - left_over * is_spread
            outputs = list(_pool(self._threads).map(partial(self._run, 1), inputs[:pooled]))
            return outputs + [self._run(self._threads, one) for one in inputs[pooled:]]
        finally:
            _calls.remove(self)

    def _run(self, threads: int, values: np.ndarray) -> list[np.ndarray]:
        key = os.getpid(), threads  # A forked process has none of its parent's threads.
        with _loading:
            if key not in self._sessions:
                self._sessions[key] = _session(self._graph, threads)
        return [part[0] for part in self._sessions[key].run(None, {"input": values[None]})]


def describe_machine() -> list[str]:
    """Returns what decides which int8 kernels run: the instruction sets and the library."""
    flags = []
    with suppress(FileNotFoundError):  # Only Linux has it.
        flags = re.findall(r"(?m)^(?:flags|Features)\b.*", Path("/proc/cpuinfo").read_text())
    return [platform.machine(), onnxruntime.__version__, *flags[:1]]


def _session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Otherwise the threads would keep their cores busy after a pass.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    _share_memory()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # It would take one large block for each shape of input.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@cache
def _share_memory() -> None:
    """Gives all sessions one arena, since each would otherwise keep its own peak allocated."""
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, None)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """Returns one pool for all models, so that together they keep to the job's threads."""
    return ThreadPoolExecutor(threads)


os.register_at_fork(after_in_child=_pool.cache_clear)
