from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.form import fill_form
from hideseek.io.files import read_json
from hideseek.io.tables import write_table
from hideseek.spyc.candidates import candidate_table
from hideseek.spyc.fusion.decision import decide, describe
from hideseek.spyc.fusion.inputs import read_inputs
from hideseek.spyc.scenes import require_all_pictures

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    index, output = read_json(snakemake.input.picture_index), snakemake.output
    inputs = read_inputs(snakemake.input)
    decision = decide(inputs)
    decision.answers.to_parquet(output.answers)
    decision.figures().to_parquet(output.candidates)
    write_table(fill_form(index["form"], decision.answers), output.submission)
    write_table(candidate_table(decision.candidates, index), output.candidate_table)
    write_table(pd.DataFrame({"id": index["ids"]}).join(decision.votes, how="inner"), output.votes)
    write_table(decision.estimate, output.estimate)
    write_table(decision.recall, output.scout)
    log.info("Wrote %d answers to %s", len(decision.answers), output.submission)
    log.info(describe(inputs, decision.estimate))
