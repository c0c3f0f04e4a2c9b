from collections import defaultdict
from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.pixels import read_picture
from hideseek.io.sources import Source
from hideseek.io.terminal import with_progress
from hideseek.locate.inputs import Exemplars, as_figure
from hideseek.locate.outputs import Sighting, as_table, sightings_of
from hideseek.locate.searcher import Searcher, Target
from hideseek.models.runtime import Backbone, Classifier, Detector
from hideseek.search.cast import Cast

snakemake: Snakemake

with job(snakemake) as log:
    files, params, threads = snakemake.input, snakemake.params, snakemake.threads
    source, index = Source(params.data, "pictures"), read_json(files.picture_index)
    searcher = Searcher(
        Detector.read(files.detector, threads),
        Classifier.read(files.classifier, threads),
        lambda: Backbone.read(files.backbone, threads),
        Path(params.cache),
    )
    sprites = defaultdict(list)
    for file, name in index["sprites"].items():
        sprite = Picture(source, file, index["digests"][file])
        sprites[name].append(as_figure(*sprite.open_with(read_picture), file))
    cast = Cast(**params.cast).characters
    targets = {
        name: Target(searcher, words, Exemplars(sprites[name])) for name, words in cast.items()
    }

    def search(file: str) -> list[Sighting]:
        picture = Picture(source, file, index["digests"][file])
        found = searcher.find(picture, targets, params.sightings, params.threshold)
        return sightings_of(file, found, params.threshold)

    first = int(snakemake.wildcards.shard) * params.every
    scenes = index["scenes"][first :: params.shards * params.every]
    sightings = with_progress(map(search, scenes), len(scenes))
    as_table(row for rows in sightings for row in rows).to_parquet(snakemake.output[0])
    passes = searcher.detector.passes, searcher.classifier.passes
    log.debug("Model passes: %d tiles, %d crops", *passes)
