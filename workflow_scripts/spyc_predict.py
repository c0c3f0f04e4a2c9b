import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.files import write_json
from hideseek.jobs import job
from hideseek.spyc.identity import identity_table, predict_identity
from hideseek.spyc.missions import LABEL
from hideseek.tables import write_table

snakemake: Snakemake

with job(snakemake.log[0]):
    test = pd.read_parquet(snakemake.input.test)
    probabilities = predict_identity(test, snakemake.params.recipe, snakemake.input.model)
    probabilities.to_parquet(snakemake.output.probabilities)
    identity = identity_table(test, probabilities)
    write_table(identity, snakemake.output.table)
    write_json(identity.iloc[:, 1].to_dict(), snakemake.output.agents)
    labels = pd.read_parquet(snakemake.input.train, columns=[LABEL])[LABEL]
    write_json(labels.value_counts(normalize=True).sort_index().to_dict(), snakemake.output.prior)
