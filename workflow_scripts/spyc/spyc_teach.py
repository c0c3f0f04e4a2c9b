from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.arrays import write_arrays
from hideseek.io.files import read_json
from hideseek.io.pictures import pictures_of
from hideseek.io.sources import Source
from hideseek.models.runtime import Backbone
from hideseek.scout.teaching import sample_sprites, teach
from hideseek.search.zero_shot import ZeroShotModels

snakemake: Snakemake

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    backbone = Backbone.read(files.backbone, snakemake.threads)
    source, index = Source(params.data, "spyc_data"), read_json(files.picture_index)
    scenes = pictures_of(source, index["scenes"][: params.scenes], models.cache)
    sprites = sample_sprites(source, index["sprites"], models.scorer.characters, models.cache)
    checkpoint = teach(models, backbone, scenes, sprites, len(index["pictures"]))
    write_arrays(checkpoint, snakemake.output.scout)
    models.log_passes()
    backbone.log_passes()
