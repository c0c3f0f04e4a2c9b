from pathlib import Path

from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.arrays import write_arrays
from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.models.runtime import Backbone
from hideseek.scout.teaching import Checkpoint
from hideseek.spyc.fusion.cascade import learn_again
from hideseek.spyc.fusion.inputs import read_inputs
from hideseek.spyc.scenes import require_all_pictures

snakemake: Snakemake

with job(snakemake):
    require_all_pictures(snakemake.input.problems)
    files, params = snakemake.input, snakemake.params
    backbone = Backbone.read(files.backbone, snakemake.threads)
    source, scenes = Source(params.data, "spyc_data"), read_json(files.scenes)
    pictures = {mission: Picture(source, file, digest) for mission, _, file, digest in scenes}
    inputs, checkpoint = read_inputs(files), Checkpoint.read(files.scout)
    fit = learn_again(inputs, checkpoint, backbone, pictures, Path(params.search["cache"]))
    write_arrays(fit, snakemake.output[0])
    backbone.log_passes()
