from snakemake.iocontainers import Snakemake

from hideseek.files import read_json, write_json
from hideseek.jobs import job
from hideseek.sources import Source
from hideseek.spyc.candidates import search_shard
from hideseek.spyc.scenes import Scene
from hideseek.vision.precision import Precisions
from hideseek.vision.toolkit import Toolkit

snakemake: Snakemake

with job(snakemake.log[0]):
    candidates, problems = search_shard(
        source=Source(snakemake.params.data, "spyc_data"),
        scenes=[Scene(*scene) for scene in read_json(snakemake.input.scenes)],
        shard=slice(int(snakemake.wildcards.shard), None, snakemake.params.shards),
        toolkit=Toolkit.load(snakemake.input, snakemake.threads, **snakemake.params.toolkit),
        precisions=Precisions(**read_json(snakemake.input.precisions)),
    )
    candidates.to_parquet(snakemake.output.candidates)
    write_json(problems, snakemake.output.problems)
