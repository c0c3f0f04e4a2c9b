from hideseek.running.jobs import job

import numpy as np
from snakemake.iocontainers import Snakemake

from hideseek.creatures.predictions import gather_probabilities, probability_table, submission
from hideseek.io.files import read_json
from hideseek.io.tables import write_table

snakemake: Snakemake

with job(snakemake) as log:
    index = read_json(snakemake.input.image_index)
    probabilities = gather_probabilities(snakemake.input.predictions, index["test"]["digests"])
    write_table(submission(probabilities, index), snakemake.output.submission)
    write_table(probability_table(probabilities, index), snakemake.output.probabilities)
    log.info(
        "Wrote %s with the %s recipe. Of %d answers, %d are less than 90%% sure.",
        snakemake.output.submission,
        snakemake.params.recipe,
        len(probabilities),
        np.sum(probabilities.max(axis=1) < 0.9),
    )
