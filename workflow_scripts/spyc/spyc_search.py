import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.sources import Source
from hideseek.running.jobs import job
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.spyc.candidates import search_with_scout
from hideseek.spyc.scenes import Scene

snakemake: Snakemake

with job(snakemake):
    finder = Finder.load(dict(snakemake.input.items()), snakemake.threads, snakemake.params.search)
    characters = read_json(snakemake.input.picture_index)["characters"]
    candidates, problems = search_with_scout(
        source=Source(snakemake.params.data, "spyc_data"),
        scenes=[Scene(*scene) for scene in read_json(snakemake.input.scenes)],
        shard=slice(int(snakemake.wildcards.shard), None, snakemake.params.shards),
        finder=finder,
        lesson=Lesson.read(snakemake.input.scout),
        table=pd.read_parquet(snakemake.input.probabilities).rename(columns=characters),
    )
    candidates.to_parquet(snakemake.output.candidates)
    write_json(problems, snakemake.output.problems)
    finder.log_passes()
