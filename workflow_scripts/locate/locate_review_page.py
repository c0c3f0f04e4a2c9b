from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.pages.review.locate import read_sightings, searched_pictures, write_review
from hideseek.search.cast import Cast

snakemake: Snakemake

with job(snakemake) as log:
    files, params = snakemake.input, snakemake.params
    write_review(
        path=Path(snakemake.output[0]),
        pictures=searched_pictures(read_json(files.picture_index), params.every),
        sightings=read_sightings(files.sightings),
        previews=Path(files.previews),
        cast=Cast(**params.cast),
        every=params.every,
        threshold=params.threshold,
        verdicts=read_json(files.verdicts),
        verdicts_file=params.verdicts_file,
    )
    log.info("Wrote the page %s", snakemake.output[0])
