from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.predictions import gather_probabilities
from hideseek.creatures.score import score_answers, true_classes
from hideseek.datasets.scoring import publish
from hideseek.io.files import read_json

snakemake: Snakemake

with job(snakemake):
    index = read_json(snakemake.input.image_index)
    probabilities = gather_probabilities(snakemake.input.predictions, index["test"]["digests"])
    truth = true_classes(snakemake.input.truth, index)
    scores = score_answers(probabilities.argmax(axis=1), truth, index["classes"])
    publish("Creatures", scores, snakemake.input.truth, snakemake.output[0])
