from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.predictions import predict_shard
from hideseek.creatures.recipes import load_model, load_recipe

snakemake: Snakemake

with job(snakemake):
    recipe, model = load_recipe(snakemake.wildcards.recipe), load_model(snakemake.input.model)
    predict_shard(recipe, model, snakemake.input.features, snakemake.output[0])
