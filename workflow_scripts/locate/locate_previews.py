from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.sources import Source
from hideseek.pages.review.locate import searched_pictures
from hideseek.pages.review.previews import write_previews

snakemake: Snakemake

with job(snakemake):
    params = snakemake.params
    pictures = searched_pictures(read_json(snakemake.input.picture_index), params.every)
    source, folder = Source(params.pictures, "pictures"), Path(snakemake.output[0])
    write_previews(pictures, source, Path(params.cache), folder, snakemake.threads)
