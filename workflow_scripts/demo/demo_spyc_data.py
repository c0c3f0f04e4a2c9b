from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.generate.spyc import write_dataset

snakemake: Snakemake

with job(snakemake) as log:
    log.info("Drawing %d scenes in %s", snakemake.params.scenes, snakemake.output[0])
    write_dataset(Path(snakemake.output[0]), scenes=snakemake.params.scenes, training_rows=1000)
