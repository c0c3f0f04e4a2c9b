import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.form import fill_form
from hideseek.io.files import read_json
from hideseek.io.tables import write_table
from hideseek.running.jobs import job
from hideseek.spyc.fusion.decision import candidates, decide, describe, scout_report
from hideseek.spyc.fusion.fitting import fit_fusion
from hideseek.spyc.fusion.inputs import read_inputs
from hideseek.spyc.shards import require_all_pictures

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    index, output = read_json(snakemake.input.picture_index), snakemake.output
    inputs = read_inputs(dict(snakemake.input.items()), snakemake.params.search)
    posteriors = fit_fusion(inputs).posteriors(inputs)
    answers, votes, estimate = decide(inputs, posteriors)
    answers.to_parquet(output.answers)
    candidates(inputs, posteriors).to_parquet(output.candidates)
    write_table(fill_form(index["form"], answers), output.submission)
    write_table(pd.DataFrame({"id": index["ids"]}).join(votes, how="inner"), output.votes)
    write_table(estimate, output.estimate)
    write_table(scout_report(inputs.evidence, posteriors, answers), output.scout)
    log.info("Wrote %d answers to %s", len(answers), output.submission)
    log.info(describe(inputs.evidence, estimate))
