from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.predictions import gather_probabilities
from hideseek.creatures.recipes import load_model, load_recipe
from hideseek.creatures.sheet import draw_sheet
from hideseek.io.files import read_json

snakemake: Snakemake

with job(snakemake):
    index = read_json(snakemake.input.image_index)
    probabilities = gather_probabilities(snakemake.input.predictions, index["test"]["digests"])
    recipe, model = load_recipe(snakemake.params.recipe), load_model(snakemake.input.model)
    draw_sheet(recipe, model, probabilities, index).save(snakemake.output[0])
