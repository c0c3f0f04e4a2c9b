"""Choosing the device, with a stand-in for the driver's command."""

import pytest
import torch

from hideseek.errors import UserError
from hideseek.models.devices import choose_device, expects_gpu


@pytest.fixture
def driver(tmp_path, monkeypatch):
    choose_device.cache_clear()
    command = tmp_path / "nvidia-smi"
    command.write_text("#!/bin/sh\necho 'GPU 0: Some Card (UUID: GPU-1)'")
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID"):
        monkeypatch.delenv(name, raising=False)
    yield command
    choose_device.cache_clear()


@pytest.mark.parametrize(
    ("environment", "device", "precision", "expected"),
    [
        ({}, "auto", "auto", True),
        ({}, "cpu", "auto", False),
        ({}, "auto", "int8", False),
        ({"CUDA_VISIBLE_DEVICES": ""}, "auto", "auto", False),
        ({"SLURM_JOB_ID": "7"}, "auto", "auto", False),
        ({"SLURM_JOB_ID": "7", "CUDA_VISIBLE_DEVICES": "1"}, "auto", "auto", True),
        ({"PATH": "/nowhere"}, "auto", "auto", False),
        ({"PATH": "/nowhere"}, "cuda", "auto", True),
    ],
)
def test_a_gpu_is_used_unasked_where_it_is_ours(
    driver, monkeypatch, environment, device, precision, expected
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("hideseek.models.devices.PROBE", "pass")  # As if torch could use it.
    assert expects_gpu(device, precision) == expected


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot use a GPU")
def test_a_gpu_that_torch_cannot_use_is_explained_and_not_planned_for(driver, caplog, monkeypatch):
    assert choose_device("auto", "auto") == "cpu"
    assert f"(torch {torch.__version__}: " in caplog.text
    monkeypatch.setattr("hideseek.models.devices.PROBE", "exit('no')")  # Skips importing torch.
    assert not expects_gpu("auto", "auto")
    with pytest.raises(UserError, match="Install the build"):
        choose_device("cuda", "auto")
