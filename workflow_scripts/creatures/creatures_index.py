from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.index import build_index
from hideseek.io.files import write_json

snakemake: Snakemake

with job(snakemake):
    index = build_index(snakemake.params.given, Path(snakemake.params.cache))
    write_json(index, snakemake.output[0])
