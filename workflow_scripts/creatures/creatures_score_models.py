from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.comparison import answer_test_images
from hideseek.creatures.predictions import gather_probabilities
from hideseek.creatures.recipes import load_model
from hideseek.creatures.score import confusions, score_models, true_classes
from hideseek.datasets.scoring import publish
from hideseek.io.files import read_json
from hideseek.io.tables import write_table

snakemake: Snakemake

with job(snakemake):
    index = read_json(snakemake.input.image_index)
    truth = true_classes(snakemake.input.truth, index)
    answers = answer_test_images(index, load_model(snakemake.input.model), snakemake.input.crops)
    probabilities = gather_probabilities(snakemake.input.predictions, index["test"]["digests"])
    answers["best"] = probabilities.argmax(axis=1)
    write_table(confusions(answers, truth, index["classes"]), snakemake.output.confusions)
    publish(
        "Creatures, each model",
        score_models(answers, truth),
        snakemake.input.truth,
        snakemake.output.scores,
    )
