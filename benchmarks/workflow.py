"""The workflow, as the benchmarks start it."""

import sys

from hideseek import workflow_folder
from hideseek.config import default_config

DEFAULTS = default_config()
SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(workflow_folder() / "Snakefile")]
