from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.files import write_json
from hideseek.models.specs import converted_folder, find_model

snakemake: Snakemake

with job(snakemake):
    spec = find_model(snakemake.params.name, snakemake.wildcards.role)
    converted_folder(spec)
    write_json({"spec": spec, **snakemake.params.runtime}, snakemake.output[0])
