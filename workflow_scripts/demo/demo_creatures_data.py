from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.generate.creatures import write_dataset
from hideseek.running.jobs import job

snakemake: Snakemake

with job(snakemake) as log:
    log.info("Drawing %d creatures in %s", snakemake.params.images, snakemake.output[0])
    write_dataset(Path(snakemake.output[0]), images=snakemake.params.images)
