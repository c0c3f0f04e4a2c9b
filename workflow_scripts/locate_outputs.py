from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.files import read_json, write_json
from hideseek.locate.drawing import draw_sightings
from hideseek.locate.outputs import as_coco, sightings_table, summary
from hideseek.pictures import Picture
from hideseek.running.jobs import job
from hideseek.sources import Source
from hideseek.tables import write_table

snakemake: Snakemake

with job(snakemake.log[0]) as log:
    source = Source(snakemake.params.folder, "pictures")
    index = read_json(snakemake.input.picture_index)
    shards = [pd.read_parquet(file) for file in snakemake.input.shards]
    table = sightings_table(shards, index["scenes"][:: snakemake.params.every])
    write_table(table, snakemake.output.sightings)
    write_json(as_coco(table, index["sizes"]), snakemake.output.coco)
    for file, own in table.groupby("picture"):
        picture = Picture(source, file, index["digests"][file])
        draw_sightings(picture, own, Path(snakemake.output.drawn))
    log.info(
        "%s\nSee %s and %s", summary(table), snakemake.output.sightings, snakemake.output.drawn
    )
