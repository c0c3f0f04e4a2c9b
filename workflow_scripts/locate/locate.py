from itertools import chain
from pathlib import Path

from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.drawing import write_drawing
from hideseek.locate.folder import drawing_names, write_tables
from hideseek.locate.outputs import Sighting, from_table

snakemake: Snakemake

with job(snakemake) as log:
    params, outputs = snakemake.params, snakemake.output
    source, index = Source(params.data, "pictures"), read_json(snakemake.input.picture_index)
    found: dict[str, list[Sighting]] = {file: [] for file in index["scenes"][:: params.every]}
    for shard in snakemake.input.shards:
        for sighting in from_table(pd.read_parquet(shard)):
            found[sighting.picture].append(sighting)
    folder, sizes = Path(outputs.sightings).parent, {file: index["sizes"][file] for file in found}
    write_tables(folder, chain(*found.values()), sizes, params.characters, params.threshold)
    names = drawing_names(index["scenes"])
    for file, sightings in found.items():
        pixels = Picture(source, file, index["digests"][file]).pixels
        write_drawing(Path(outputs.drawn, names[file]), pixels, sightings, params.threshold)
    log.info("See %s and %s", outputs.sightings, outputs.drawn)
