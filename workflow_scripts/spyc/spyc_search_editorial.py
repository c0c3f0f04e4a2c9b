from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.editorial import EditorialSearch
from hideseek.spyc.scenes import map_shard

snakemake: Snakemake

with job(snakemake):
    models = ZeroShotModels.load(snakemake.input, snakemake.threads, snakemake.params.search)
    search = EditorialSearch(models)
    rows = list(map_shard(snakemake, search.candidates).values())
    pd.concat(rows or [pd.DataFrame()], ignore_index=True).to_parquet(snakemake.output.candidates)
    models.log_passes()
