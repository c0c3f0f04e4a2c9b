"""Shows a run's progress and results on the terminal, in place of Snakemake's log."""
