from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.sources import Source
from hideseek.pages.review.locate.results import searched_pictures
from hideseek.pages.review.previews import Previews
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake):
    params = snakemake.params
    pictures = searched_pictures(read_json(snakemake.input.picture_index), params.every)
    previews = Previews(Source(params.pictures, "pictures"), Path(params.cache))
    previews.write_all(pictures, Path(snakemake.output[0]), snakemake.threads)
