from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import write_json
from hideseek.running.jobs import job
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.editorial import candidate_rows
from hideseek.spyc.shards import open_shard

snakemake: Snakemake

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    models, cache = (
        ZeroShotModels.load(files, snakemake.threads, params.search),
        Path(params.search["cache"]),
    )
    pipeline = models.pipeline(cache)
    shard = open_shard(
        params.data, files["scenes"], snakemake.wildcards.shard, params.shards, snakemake.threads
    )
    found = shard.map(lambda _, picture: pipeline.run(picture, models.boxes))
    rows = [candidate_rows(mission, found[mission], models.scorer.characters) for mission in found]
    pd.concat(rows or [pd.DataFrame()], ignore_index=True).to_parquet(snakemake.output.candidates)
    write_json(shard.problems, snakemake.output.problems)
    models.log_passes()
