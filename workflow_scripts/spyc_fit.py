import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.files import read_json
from hideseek.jobs import job
from hideseek.spyc.identity import fit_identity

snakemake: Snakemake

with job(snakemake.log[0]):
    train, layout = pd.read_parquet(snakemake.input.train), read_json(snakemake.input.layout)
    fit_identity(train, layout["points"], snakemake.params.recipe, snakemake.output[0])
