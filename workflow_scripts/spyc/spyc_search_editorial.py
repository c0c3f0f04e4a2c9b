from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.running.jobs import job
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.editorial import candidate_rows
from hideseek.spyc.shards import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    pipeline = models.pipeline(Path(params.search["cache"]))
    found = map_shard(snakemake, lambda _, picture: pipeline.run(picture, models.boxes))
    rows = [candidate_rows(mission, found[mission], models.scorer.characters) for mission in found]
    pd.concat(rows or [pd.DataFrame()], ignore_index=True).to_parquet(snakemake.output.candidates)
    models.log_passes()
