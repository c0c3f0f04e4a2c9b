"""Shows a run's progress and results on the terminal, in place of Snakemake's log.

`display` receives the log's records and draws the progress bars. `summary` writes the time estimate
and the final list of results. `help` writes `hideseek --help`.
"""
