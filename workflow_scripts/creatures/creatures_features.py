from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.features import write_shard
from hideseek.io.files import read_json, write_json

snakemake: Snakemake

with job(snakemake):
    index = read_json(snakemake.input[0])
    problems = write_shard(
        data=index["data"],
        files=dict(zip(index["test"]["digests"], index["test"]["files"], strict=True)),
        recipe=snakemake.wildcards.recipe,
        shard=slice(int(snakemake.wildcards.shard), None, snakemake.params.shards),
        cache_root=Path(snakemake.params.cache),
        path=snakemake.output.features,
    )
    write_json(problems, snakemake.output.problems)
