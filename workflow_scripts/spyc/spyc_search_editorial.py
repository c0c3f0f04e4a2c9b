from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.running.jobs import job
from hideseek.search.loop import Policy, search
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.editorial import candidate_rows
from hideseek.spyc.shards import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    cache, scorer = Path(params.search["cache"]), models.scorer
    detector, embedder = models.proposer(cache), models.embedder(cache)
    stages = [lambda picture: detector.propose(picture)[: models.boxes]]
    found = map_shard(snakemake, lambda _, picture: search(picture, stages, embedder, Policy()))
    rows = [
        candidate_rows(mission, own, scorer(own.embeddings), scorer.characters)
        for mission, own in found.items()
    ]
    pd.concat(rows or [pd.DataFrame()], ignore_index=True).to_parquet(snakemake.output.candidates)
    models.log_passes()
