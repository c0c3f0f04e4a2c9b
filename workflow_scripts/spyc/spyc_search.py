from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.sources import Source
from hideseek.running.jobs import job
from hideseek.search.precision import Precisions
from hideseek.search.toolkit import Toolkit
from hideseek.spyc.candidates import search_with_detector
from hideseek.spyc.scenes import Scene

snakemake: Snakemake

with job(snakemake.log[0]):
    toolkit = Toolkit.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
    search = toolkit.search(Precisions(**read_json(snakemake.input.precisions)))
    candidates, problems = search_with_detector(
        source=Source(snakemake.params.data, "spyc_data"),
        scenes=[Scene(*scene) for scene in read_json(snakemake.input.scenes)],
        shard=slice(int(snakemake.wildcards.shard), None, snakemake.params.shards),
        toolkit=toolkit,
        search=search,
    )
    candidates.to_parquet(snakemake.output.candidates)
    write_json(problems, snakemake.output.problems)
    search.log_passes()
