from snakemake.iocontainers import Snakemake

from hideseek.io.files import write_json
from hideseek.models.preparing import prepare_model
from hideseek.models.prompts import write_prompts
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake):
    card, prompts = prepare_model(role=snakemake.wildcards.role, **snakemake.params)
    write_json(card.model_dump(mode="json"), snakemake.output.card)
    write_prompts(prompts, snakemake.output.prompts)
