from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.datasets.form import fill_form
from hideseek.io.files import read_json, write_json
from hideseek.io.tables import write_table
from hideseek.pages.review.spyc import (
    corrected_answers,
    describe,
    estimate_d,
    read_verdicts,
    summary,
)
from hideseek.search.cast import Cast

snakemake: Snakemake

with job(snakemake) as log:
    missions, index = read_json(snakemake.input.missions), read_json(snakemake.input.mission_index)
    cast = Cast(**snakemake.params.cast)
    verdicts = read_verdicts(snakemake.input.verdicts, missions, index, cast)
    write_json(verdicts, snakemake.output.verdicts)
    corrected = fill_form(index["form"], corrected_answers(missions, verdicts))
    write_table(corrected, snakemake.output.corrected)
    estimate = estimate_d(missions, verdicts)
    write_table(estimate, snakemake.output.by_eye)
    log.info("Wrote %s. %s", snakemake.output.corrected, summary(missions, verdicts))
    log.info(describe(estimate))
