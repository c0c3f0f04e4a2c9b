"""Installs hideseek into .venv for `make setup`, with the build of torch that suits the machine.

Pythons from 3.7 on can run this file far enough to learn that they are too old.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

LOCK = "envs/requirements.lock"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# The lock file has wheels for these. The numbers are the oldest glibc and the oldest macOS.
PYTHONS = ["3.11", "3.12", "3.13"]
SYSTEMS = {("Linux", "x86_64"): (2, 28), ("Linux", "aarch64"): (2, 28), ("Darwin", "arm64"): (14,)}


def refuse_unsupported() -> None:
    if ".".join(platform.python_version_tuple()[:2]) not in PYTHONS:
        sys.exit(
            f"hideseek needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is "
            f"{platform.python_version()}. Try: make setup PYTHON=python{PYTHONS[-1]}"
        )
    system = platform.system(), platform.machine()
    version = platform.mac_ver()[0] or "".join(platform.libc_ver()).partition("glibc")[2]
    if system not in SYSTEMS or tuple(map(int, re.findall(r"\d+", version))) < SYSTEMS[system]:
        sys.exit(
            "hideseek needs Linux with glibc 2.28 or newer, on x86-64 or ARM64, or macOS 14 or "
            f"newer on Apple silicon. This is {platform.platform()}, for which some of its "
            "libraries are not built. Use a container, or WSL on Windows."
        )


def has_nvidia_gpu() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")


def pip_install(python: str, *arguments: str, is_silent: bool = False) -> bool:
    command = [python, "-m", "pip", "install", "--quiet", *arguments]
    return subprocess.run(command, capture_output=is_silent).returncode == 0


def choose_torch(python: str, version: str, build: str, cpu_index: str) -> str:
    """Returns the requirement for torch, after installing the CPU build if that is the one.

    Unless a build is asked for, an installed one stays: a cluster's GPUs are on other machines.
    """
    shown = subprocess.run([python, "-m", "pip", "show", "torch"], capture_output=True, text=True)
    has_cpu_build = "+cpu" in shown.stdout
    if not build:
        wants_cuda = not has_cpu_build if shown.returncode == 0 else has_nvidia_gpu()
        build = "cuda" if wants_cuda else "cpu"
    if build == "cuda":
        # Two equals signs would be satisfied by the CPU build.
        return f"torch==={version}" if has_cpu_build else f"torch=={version}"

    print("Installing torch for the CPU. For an NVIDIA GPU, run: make setup TORCH=cuda", flush=True)
    cpu_build = f"torch=={version}+cpu"
    # The sources that pip is configured with come first, since a site may keep a copy.
    for source in ([], ["--index-url", cpu_index]):
        few_tries = ["--timeout", "10", "--retries", "1"]
        if pip_install(python, "--no-deps", *few_tries, *source, cpu_build, is_silent=True):
            return cpu_build
    print(f"Cannot get it from {cpu_index}. The CUDA build does as well, but is 3 GB.", flush=True)
    return f"torch=={version}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="make setup", usage="make setup [TORCH=cpu|cuda]")
    parser.add_argument("TORCH", choices=["", "cpu", "cuda"])
    build = parser.parse_args().TORCH
    refuse_unsupported()
    if subprocess.run([sys.executable, "-m", "venv", ".venv"]).returncode:
        sys.exit(1)
    python = ".venv/bin/python"
    requirements = ["--prefer-binary", "--requirement", LOCK, "--editable", "."]
    if platform.system() == "Linux":  # macOS has only one build.
        [version] = re.findall(r"^torch==(.*)", Path(LOCK).read_text(), re.MULTILINE)
        cpu_index = os.getenv("TORCH_CPU_INDEX", CPU_INDEX)
        requirements.append(choose_torch(python, version, build, cpu_index))
    sys.exit(not pip_install(python, *requirements))


if __name__ == "__main__":
    main()
