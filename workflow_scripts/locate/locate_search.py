from snakemake.iocontainers import Snakemake

from hideseek.io.sources import Source
from hideseek.locate.searching import search_shard
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake):
    every, shards = snakemake.params.every, snakemake.params.shards
    sightings = search_shard(
        source=Source(snakemake.params.data, "pictures"),
        files=dict(snakemake.input.items()),
        threads=snakemake.threads,
        settings=snakemake.params.search,
        shard=slice(int(snakemake.wildcards.shard) * every, None, shards * every),
    )
    sightings.to_parquet(snakemake.output[0])
