import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.form import fill_form
from hideseek.io.files import read_json
from hideseek.io.tables import write_table
from hideseek.running.jobs import job
from hideseek.spyc.choice import require_all_pictures
from hideseek.spyc.fusion.decision import decide, describe

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    index = read_json(snakemake.input.mission_index)
    answers, votes, estimate = decide(
        sightings=pd.concat(map(pd.read_parquet, snakemake.input.candidates)),
        sprites=pd.read_parquet(snakemake.input.sprites),
        probabilities=pd.read_parquet(snakemake.input.probabilities),
        prior=pd.Series(read_json(snakemake.input.prior)),
        characters=index["characters"],
    )
    answers.to_parquet(snakemake.output.answers)
    write_table(fill_form(index["form"], answers), snakemake.output.submission)
    ids = pd.DataFrame({"id": index["ids"]})
    write_table(ids.join(votes, how="inner"), snakemake.output.votes)
    write_table(estimate, snakemake.output.estimate)
    log.info("Wrote %d answers to %s", len(answers), snakemake.output.submission)
    log.info(describe(answers, estimate))
