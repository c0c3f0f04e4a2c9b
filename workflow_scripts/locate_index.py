from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.cast import Cast
from hideseek.files import write_json
from hideseek.locate.index import index_pictures
from hideseek.running.jobs import job
from hideseek.sources import Source

snakemake: Snakemake

with job(snakemake.log[0]):
    source, settings = Source(snakemake.params.folder, "pictures"), snakemake.params.toolkit
    index = index_pictures(source, Cast(**settings["cast"]), Path(settings["cache"]))
    write_json(index, snakemake.output[0])
