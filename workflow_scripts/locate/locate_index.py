from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import write_json
from hideseek.io.sources import Source
from hideseek.locate.index import index_pictures
from hideseek.search.cast import Cast

snakemake: Snakemake

with job(snakemake):
    params = snakemake.params
    index = index_pictures(Source(params.data, "pictures"), Cast(**params.cast), Path(params.cache))
    write_json(index, snakemake.output[0])
