import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.form import fill_form
from hideseek.io.files import read_json
from hideseek.io.tables import write_table
from hideseek.running.jobs import job
from hideseek.spyc.editorial import choose_answers
from hideseek.spyc.shards import require_all_pictures

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    index = read_json(snakemake.input.mission_index)
    answers = choose_answers(
        shards=map(pd.read_parquet, snakemake.input.candidates),
        agents=pd.Series(read_json(snakemake.input.agents)),
        characters=index["characters"],
    )
    answers.to_parquet(snakemake.output.answers)
    write_table(fill_form(index["form"], answers), snakemake.output.submission)
    log.info("Wrote %d answers to %s", len(answers), snakemake.output.submission)
