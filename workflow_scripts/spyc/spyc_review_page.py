from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.pages.review.spyc import write_review
from hideseek.search.cast import Cast

snakemake: Snakemake

with job(snakemake) as log:
    write_review(
        path=Path(snakemake.output[0]),
        missions=read_json(snakemake.input.missions),
        previews=Path(snakemake.input.previews),
        characters=read_json(snakemake.input.mission_index)["characters"],
        cast=Cast(**snakemake.params.cast),
        every=snakemake.params.every,
        verdicts=read_json(snakemake.input.verdicts) if snakemake.input.verdicts else None,
        verdicts_file=snakemake.params.verdicts_file,
    )
    log.info("Wrote the page %s", snakemake.output[0])
