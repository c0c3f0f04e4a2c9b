"""The `hideseek` command: Snakemake, pointed at the workflow that came with this package."""

import os
import sys
from pathlib import Path


def workflow_folder() -> Path:
    package = Path(__file__).parent
    in_wheel = package / "workflow"
    return in_wheel if in_wheel.is_dir() else package.parents[1]


def main() -> None:
    snakefile = str(workflow_folder() / "Snakefile")
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *sys.argv[1:]]
    os.execv(sys.executable, command)
