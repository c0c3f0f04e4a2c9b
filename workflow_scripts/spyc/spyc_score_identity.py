from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.scoring import publish
from hideseek.io.files import read_json
from hideseek.search.cast import Cast
from hideseek.spyc.score import score_identity

snakemake: Snakemake

with job(snakemake):
    agents, cast = pd.Series(read_json(snakemake.input.agents)), Cast(**snakemake.params.cast)
    labels = read_json(snakemake.input.prior).keys()
    scores = score_identity(agents, labels, snakemake.input.truth, cast)
    publish("Spy-C, the table alone", scores, snakemake.input.truth, snakemake.output[0])
