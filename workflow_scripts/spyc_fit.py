import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.files import read_json
from hideseek.jobs import job
from hideseek.spyc.identity import fit_identity

snakemake: Snakemake

with job(snakemake.log[0]):
    points = read_json(snakemake.input.geometry)["points"]
    fit_identity(pd.read_parquet(snakemake.input.train), points, snakemake.output[0])
