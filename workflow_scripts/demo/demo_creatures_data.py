from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.generate.creatures import write_dataset

snakemake: Snakemake

with job(snakemake) as log:
    log.info("Drawing %d creatures in %s", snakemake.params.images, snakemake.output[0])
    write_dataset(Path(snakemake.output[0]), images=snakemake.params.images)
