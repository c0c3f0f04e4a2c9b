from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.io.tables import write_table
from hideseek.locate.drawing import draw_sightings, drawing_names
from hideseek.locate.outputs import as_coco, count_table, sightings_table, summary
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake) as log:
    source = Source(snakemake.params.data, "pictures")
    index = read_json(snakemake.input.picture_index)
    shards = [pd.read_parquet(file) for file in snakemake.input.shards]
    files, outputs = index["scenes"][:: snakemake.params.every], snakemake.output
    table, characters = sightings_table(shards, files), snakemake.params.characters
    counts = count_table(table, files, characters)
    write_table(table, outputs.sightings)
    write_table(counts, outputs.counts)
    sizes = {file: index["sizes"][file] for file in files}
    write_json(as_coco(table, sizes, characters), outputs.coco)
    names = drawing_names(index["scenes"])
    for file in files:
        picture = Picture(source, file, index["digests"][file])
        path = Path(outputs.drawn, names[file])
        path.parent.mkdir(parents=True, exist_ok=True)
        draw_sightings(picture.pixels, table[table["picture"] == file]).save(path, quality=90)
    log.info("%s\nSee %s and %s", summary(counts), outputs.sightings, outputs.drawn)
