"""The workflow, as the benchmarks start it."""

import sys

import yaml

from hideseek.cli import workflow_folder

DEFAULTS = yaml.safe_load((workflow_folder() / "config.yaml").read_bytes())
SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(workflow_folder() / "Snakefile")]
