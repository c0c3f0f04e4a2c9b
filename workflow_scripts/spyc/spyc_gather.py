from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.pages.review.missions import gather_missions
from hideseek.spyc.scenes import Scene

snakemake: Snakemake

with job(snakemake):
    votes = snakemake.input.votes
    missions = gather_missions(
        answers=pd.read_parquet(snakemake.input.answers),
        shards=map(pd.read_parquet, snakemake.input.candidates),
        probabilities=pd.read_parquet(snakemake.input.probabilities),
        votes=pd.read_csv(votes, converters={"id": str}) if votes else None,
        scenes=[Scene(*scene) for scene in read_json(snakemake.input.scenes)],
        index=read_json(snakemake.input.mission_index),
    )
    write_json(missions, snakemake.output[0])
