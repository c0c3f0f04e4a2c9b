from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.sources import Source
from hideseek.pages.review.previews import Previews
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake):
    previews = Previews(Source(snakemake.params.data, "spyc_data"), Path(snakemake.params.cache))
    previews.write_all(read_json(snakemake.input[0]), Path(snakemake.output[0]), snakemake.threads)
