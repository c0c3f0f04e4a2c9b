from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.datasets.scoring import warn_of_chance
from hideseek.io.files import read_json, write_json
from hideseek.io.tables import write_table
from hideseek.spyc.missions import LABEL, identity_table

snakemake: Snakemake

with job(snakemake):
    train, test = pd.read_parquet(snakemake.input.train), pd.read_parquet(snakemake.input.test)
    # Each recipe imports only its own learners, which take a second.
    if snakemake.params.recipe == "editorial":
        from hideseek.spyc.table.editorial import fit_and_predict, rough_accuracy

        points = read_json(snakemake.input.layout)["points"]
        probabilities = fit_and_predict(train, test, points)
        accuracy = rough_accuracy(train, points)
    else:
        from hideseek.spyc.table.model import TableModel

        model = TableModel.load(snakemake.input.model)
        probabilities, accuracy = model.predict(test), model.accuracy
    warn_of_chance(accuracy, train[LABEL])
    probabilities.to_parquet(snakemake.output.probabilities)
    identity = identity_table(test, probabilities)
    write_table(identity, snakemake.output.table)
    write_json(identity.iloc[:, 1].to_dict(), snakemake.output.agents)
    prior = train[LABEL].value_counts(normalize=True).sort_index()
    write_json(prior.to_dict(), snakemake.output.prior)
