"""Supports the Snakefile: reruns, locks, logs and error messages. Nothing here affects a result.

While Snakemake plans, `run` forces each job whose record (see `records`) no longer matches its
code, params and files. When the run starts, it takes the `locks`, and renames the results that will
be replaced. Each entry script runs inside `jobs.job`, which logs it and writes its new record.
"""
