"""Whether the models run on the CPU or on a GPU."""

import logging
import os
import shutil
import subprocess

from hideseek.errors import UserError
from hideseek.models.cards import Device

log = logging.getLogger(__name__)


def expects_gpu(device: str, precision: str) -> bool:
    """Quick, for the Snakefile: it asks the driver, and not torch."""
    if device != "auto" or precision == "fp16":
        return device != "cpu"
    # In a SLURM job, only a GPU that was allocated is ours.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "" if "SLURM_JOB_ID" in os.environ else "0")
    if precision == "int8" or visible in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")


def choose_device(device: str, precision: str) -> Device:
    if not expects_gpu(device, precision):
        return "cpu"
    import torch

    try:
        # is_available() is true even of a GPU that this build has no kernels for.
        torch.ones(1, device="cuda").sum().item()
    # A build without CUDA raises the first.
    except (AssertionError, RuntimeError) as error:
        message = (
            f"torch {torch.__version__} cannot use a GPU here: {str(error).strip().splitlines()[0]}"
            "\nInstall the build that suits your driver (pytorch.org/get-started/locally), "
            "or set device=cpu."
        )
        if device == "cuda" or precision == "fp16":
            raise UserError(message) from error
        log.warning("%s Going on with the CPU.", message)
        return "cpu"
    return "cuda"
