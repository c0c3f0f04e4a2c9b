from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.creatures.comparison import cross_validate
from hideseek.io.files import read_json
from hideseek.io.tables import write_table

snakemake: Snakemake

with job(snakemake) as log:
    comparison = cross_validate(read_json(snakemake.input[0]))
    write_table(comparison, snakemake.output[0])
    shown = comparison.to_string(index=False, na_rep="")
    log.info("Creatures, on changed copies of held-out training images:\n%s", shown)
