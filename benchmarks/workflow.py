"""The workflow, as the benchmarks start it."""

import sys

from hideseek.config import default_config, workflow_folder

DEFAULTS = default_config()
SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(workflow_folder() / "Snakefile")]
