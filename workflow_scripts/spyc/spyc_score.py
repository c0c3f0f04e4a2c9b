from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.scoring import publish
from hideseek.search.cast import Cast
from hideseek.spyc.score import score_answers

snakemake: Snakemake

with job(snakemake):
    answers, cast = pd.read_parquet(snakemake.input.answers), Cast(**snakemake.params.cast)
    scores = score_answers(answers, snakemake.input.truth, cast)
    publish("Spy-C", scores, snakemake.input.truth, snakemake.output[0])
