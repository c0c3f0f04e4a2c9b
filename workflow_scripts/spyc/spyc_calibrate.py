from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.arrays import write_arrays
from hideseek.scout.teaching import Checkpoint
from hideseek.spyc.fusion.cascade import Fit
from hideseek.spyc.fusion.inputs import read_inputs
from hideseek.spyc.scenes import require_all_pictures

snakemake: Snakemake

with job(snakemake) as log:
    require_all_pictures(snakemake.input.problems)
    inputs = read_inputs(snakemake.input)
    fit, _ = Fit.learn(inputs, Checkpoint.read(snakemake.input.scout))
    write_arrays(fit, snakemake.output[0])
    log.info("The scout misses an estimated %.0f%% of the agents.", 100 * fit.model.rates.miss)
