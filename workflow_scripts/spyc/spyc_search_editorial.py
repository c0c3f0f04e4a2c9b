from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.sources import Source
from hideseek.running.jobs import job
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.candidates import search_with_detector
from hideseek.spyc.scenes import Scene

snakemake: Snakemake

with job(snakemake):
    models = ZeroShotModels.load(
        dict(snakemake.input.items()), snakemake.threads, snakemake.params.search
    )
    candidates, problems = search_with_detector(
        source=Source(snakemake.params.data, "spyc_data"),
        scenes=[Scene(*scene) for scene in read_json(snakemake.input.scenes)],
        shard=slice(int(snakemake.wildcards.shard), None, snakemake.params.shards),
        models=models,
        cache=Path(snakemake.params.search["cache"]),
    )
    candidates.to_parquet(snakemake.output.candidates)
    write_json(problems, snakemake.output.problems)
    models.log_passes()
