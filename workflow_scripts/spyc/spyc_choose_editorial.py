from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.form import fill_form
from hideseek.io.files import read_json
from hideseek.io.tables import write_table
from hideseek.spyc.candidates import candidate_table
from hideseek.spyc.editorial import choose_answers
from hideseek.spyc.scenes import require_all_pictures

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    index = read_json(snakemake.input.mission_index)
    shards = map(pd.read_parquet, snakemake.input.candidates)
    candidates = pd.concat([shard for shard in shards if len(shard)], ignore_index=True)
    agents = pd.Series(read_json(snakemake.input.agents))
    answers = choose_answers(candidates, agents, index["characters"])
    write_table(candidate_table(candidates, index), snakemake.output.candidate_table)
    answers.to_parquet(snakemake.output.answers)
    write_table(fill_form(index["form"], answers), snakemake.output.submission)
    log.info("Wrote %d answers to %s", len(answers), snakemake.output.submission)
