"""Chooses whether the models run on the CPU or on a GPU."""

import logging
import os
import shutil
import subprocess
import sys
from functools import cache

from hideseek.errors import UserError
from hideseek.models.specs import Device

log = logging.getLogger(__name__)

# is_available() is true even of a GPU that torch's build has no kernels for.
PROBE = """
import torch
try:
    torch.ones(1, device="cuda").sum().item()
except (AssertionError, RuntimeError) as error:  # A build without CUDA raises the first.
    raise SystemExit(f"torch {torch.__version__}: {str(error).strip().splitlines()[0]}")
"""


def expects_gpu(device: str, precision: str) -> bool:
    """Returns whether jobs should be planned for a GPU.

    A GPU that the settings demand is not probed, since a cluster's submitting host may have none.
    """
    return demands_gpu(device, precision) or (_has_gpu(device, precision) and not _gpu_problem())


@cache
def choose_device(device: str, precision: str) -> Device:
    """Returns the device that works on this machine, and says why if that is not the GPU."""
    if not (demands_gpu(device, precision) or _has_gpu(device, precision)):
        return "cpu"
    if not (problem := _gpu_problem()):
        return "cuda"
    message = (
        f"The GPU cannot be used ({problem}).\nInstall the build that suits your driver "
        "(pytorch.org/get-started/locally), or set device=cpu."
    )
    if demands_gpu(device, precision):
        raise UserError(message)
    log.warning("%s Going on with the CPU.", message)
    return "cpu"


def demands_gpu(device: str, precision: str) -> bool:
    return device == "cuda" or precision == "fp16"


def _has_gpu(device: str, precision: str) -> bool:
    """Returns whether the settings allow a GPU and nvidia-smi lists one. It imports no torch."""
    # In a SLURM job, only a GPU that was allocated is ours.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "" if "SLURM_JOB_ID" in os.environ else "0")
    if device == "cpu" or precision == "int8" or visible in ("", "-1"):
        return False
    if not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")


def _gpu_problem() -> str | None:
    """Tries torch in another process, so that this one holds none of the GPU's memory."""
    probe = subprocess.run([sys.executable, "-c", PROBE], capture_output=True, text=True)
    return (probe.stderr.strip() or "torch crashed").splitlines()[-1] if probe.returncode else None
