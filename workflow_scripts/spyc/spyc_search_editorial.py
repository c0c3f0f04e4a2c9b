from pathlib import Path

from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.editorial import EditorialSearch
from hideseek.spyc.scenes import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    search = EditorialSearch(models, Path(params.search["cache"]))
    rows = list(map_shard(snakemake, search.candidates).values())
    pd.concat(rows or [pd.DataFrame()], ignore_index=True).to_parquet(snakemake.output.candidates)
    models.log_passes()
