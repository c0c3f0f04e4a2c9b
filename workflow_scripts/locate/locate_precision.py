from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.sources import Source
from hideseek.running.jobs import job
from hideseek.search.toolkit import Toolkit

snakemake: Snakemake

with job(snakemake.log[0]):
    toolkit = Toolkit.load(snakemake.input, snakemake.threads, snakemake.params.toolkit)
    precisions = toolkit.precisions(
        wanted=snakemake.params.precision,
        device=snakemake.params.device,
        source=Source(snakemake.params.folder, "pictures"),
        files=read_json(snakemake.input.picture_index)["scenes"],
    )
    write_json(precisions._asdict(), snakemake.output[0])
