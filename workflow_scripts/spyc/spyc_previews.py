from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.sources import Source
from hideseek.pages.review.previews import write_previews

snakemake: Snakemake

with job(snakemake):
    missions, source = read_json(snakemake.input[0]), Source(snakemake.params.data, "spyc_data")
    cache, folder = Path(snakemake.params.cache), Path(snakemake.output[0])
    write_previews(missions, source, cache, folder, snakemake.threads)
