from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.spyc.table.comparison import predict_held_out

snakemake: Snakemake

with job(snakemake):
    train, layout = pd.read_parquet(snakemake.input.train), read_json(snakemake.input.layout)
    held_out = predict_held_out(train, layout["points"], snakemake.params.recipe, snakemake.threads)
    held_out.to_parquet(snakemake.output[0])
