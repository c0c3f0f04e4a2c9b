from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.tables import write_table
from hideseek.spyc.table.comparison import compare_models

snakemake: Snakemake

with job(snakemake) as log:
    train, layout = pd.read_parquet(snakemake.input.train), read_json(snakemake.input.layout)
    best = pd.read_parquet(snakemake.input.best) if snakemake.input.best else None
    comparison = compare_models(train, layout, best, snakemake.threads)
    write_table(comparison, snakemake.output[0])
    log.info(comparison.to_string(index=False, na_rep=""))
