from snakemake.iocontainers import Snakemake

from hideseek.files import write_json
from hideseek.jobs import job
from hideseek.vision.converting import convert

snakemake: Snakemake

with job(snakemake.log[0]):
    card = convert(snakemake.params.name, snakemake.wildcards.role)
    write_json(card.model_dump(mode="json"), snakemake.output[0])
