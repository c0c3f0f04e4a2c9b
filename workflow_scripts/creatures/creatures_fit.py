from hideseek.running.jobs import job

import numpy as np
from snakemake.iocontainers import Snakemake

from hideseek.creatures.features import check_shards, read_sample
from hideseek.creatures.images import read_all
from hideseek.creatures.learning.model import chance_warning
from hideseek.creatures.recipes import load_recipe, save_model
from hideseek.io.files import read_json

snakemake: Snakemake

with job(snakemake) as log:
    index = read_json(snakemake.input.image_index)
    check_shards(snakemake.input.problems, **index["test"])
    images, labels = read_all(index["data"], **index["train"]), np.array(index["labels"])
    if warning := chance_warning(images, labels):
        log.warning("WARNING: %s See creatures_id_column and creatures_label_column.", warning)
    recipe = load_recipe(snakemake.wildcards.recipe)
    model = recipe.fit(images, labels, unlabelled=read_sample(snakemake.input.features))
    save_model(model, snakemake.output[0])
