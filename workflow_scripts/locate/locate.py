from pathlib import Path

from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.folder import drawing_names, write_drawing, write_tables
from hideseek.locate.outputs import from_table, sightings_table

snakemake: Snakemake

with job(snakemake) as log:
    source = Source(snakemake.params.data, "pictures")
    index = read_json(snakemake.input.picture_index)
    shards = [pd.read_parquet(file) for file in snakemake.input.shards]
    files, outputs = index["scenes"][:: snakemake.params.every], snakemake.output
    threshold, characters = snakemake.params.threshold, snakemake.params.characters
    table = sightings_table(shards, files, threshold)
    sizes = {file: index["sizes"][file] for file in files}
    write_tables(Path(outputs.sightings).parent, table, sizes, characters, threshold)
    names = drawing_names(index["scenes"])
    for file in files:
        pixels = Picture(source, file, index["digests"][file]).pixels
        sightings = from_table(table[table["picture"] == file])
        write_drawing(Path(outputs.drawn, names[file]), pixels, sightings, threshold)
    log.info("See %s and %s", outputs.sightings, outputs.drawn)
