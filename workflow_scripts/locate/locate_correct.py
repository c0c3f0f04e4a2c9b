from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.io.sources import Source
from hideseek.io.tables import write_table
from hideseek.pages.review.locate import (
    correct,
    read_sightings,
    read_verdicts,
    searched_pictures,
    summary,
    write_sprites,
)
from hideseek.search.cast import Cast

snakemake: Snakemake

with job(snakemake) as log:
    files, outputs, params = snakemake.input, snakemake.output, snakemake.params
    pictures = searched_pictures(read_json(files.picture_index), params.every)
    cast, source = Cast(**params.cast), Source(params.pictures, "pictures")
    verdicts = read_verdicts(files.verdicts, pictures, cast) if files.verdicts else None
    write_json(verdicts, outputs.verdicts)
    by_picture = verdicts["by_picture"] if verdicts else {}
    sightings = read_sightings(files.sightings)
    table, coco = correct(sightings, by_picture, pictures, cast, params.threshold)
    write_table(table, outputs.sightings)
    write_json(coco, outputs.coco)
    sprites = write_sprites(by_picture, pictures, cast, source, Path(outputs.sprites))
    if verdicts:
        log.info("%s", summary(verdicts, table, cast, params.threshold))
        log.info("See %s and %s", outputs.sightings, outputs.coco)
    if sprites:
        log.info("To search with your sprites, copy %s into %s", outputs.sprites, params.pictures)
