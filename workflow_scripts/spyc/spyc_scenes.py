from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.sources import Source
from hideseek.spyc.scenes import list_scenes

snakemake: Snakemake

with job(snakemake):
    source = Source(snakemake.params.data, "spyc_data")
    index = read_json(snakemake.input[0])
    scenes = list_scenes(source, index, snakemake.params.every, Path(snakemake.params.cache))
    write_json(scenes, snakemake.output[0])
