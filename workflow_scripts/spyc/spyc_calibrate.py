from snakemake.iocontainers import Snakemake

from hideseek.io.arrays import write_arrays
from hideseek.running.jobs import job
from hideseek.spyc.fusion.fitting import fit_fusion
from hideseek.spyc.fusion.inputs import read_inputs
from hideseek.spyc.shards import require_all_pictures

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    inputs = read_inputs(dict(snakemake.input.items()), snakemake.params.search)
    fit = fit_fusion(inputs)
    write_arrays(fit, snakemake.output[0])
    log.info(
        "By the table, the scout misses about %.0f%% of the agents.", 100 * fit.model.rates.miss
    )
