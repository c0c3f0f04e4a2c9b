from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.spyc.missions import LABEL
from hideseek.spyc.table.model import fit_table_model

snakemake: Snakemake

with job(snakemake) as log:
    train = pd.read_parquet(snakemake.input[0])
    model = fit_table_model(train.drop(columns=LABEL), train[LABEL])
    log.info("%s", model.describe())
    model.save(snakemake.output[0])
