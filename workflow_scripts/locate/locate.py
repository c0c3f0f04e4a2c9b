from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.io.tables import write_table
from hideseek.locate.drawing import draw_sightings, drawing_names
from hideseek.locate.outputs import as_coco, sightings_table, summary
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake) as log:
    source = Source(snakemake.params.data, "pictures")
    index = read_json(snakemake.input.picture_index)
    shards = [pd.read_parquet(file) for file in snakemake.input.shards]
    table = sightings_table(shards, index["scenes"][:: snakemake.params.every])
    write_table(table, snakemake.output.sightings)
    write_json(as_coco(table, index["sizes"]), snakemake.output.coco)
    names = drawing_names(index["scenes"])
    for file, own in table.groupby("picture"):
        picture = Picture(source, file, index["digests"][file])
        path = Path(snakemake.output.drawn, names[file])
        path.parent.mkdir(parents=True, exist_ok=True)
        draw_sightings(picture.pixels, own).save(path, quality=90)
    log.info(
        "%s\nSee %s and %s", summary(table), snakemake.output.sightings, snakemake.output.drawn
    )
