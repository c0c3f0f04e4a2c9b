from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.io.pictures import Picture
from hideseek.models.runtime import Backbone
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.cascade import Cascade, Fit
from hideseek.spyc.fusion.inputs import Evidence, read_inputs, write_evidence
from hideseek.spyc.scenes import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    backbone = Backbone.read(files.backbone, snakemake.threads)
    inputs = read_inputs(files)
    cascade = Cascade(Fit.read(files.fit), models, backbone, params.is_last)
    table = dict(zip(inputs.evidence, inputs.missions.table, strict=True))

    def search(mission: str, picture: Picture) -> Evidence:
        return cascade.run(mission, picture, table[mission], inputs.evidence[mission])

    write_evidence(map_shard(snakemake, search), snakemake.output.evidence)
    models.log_passes()
    backbone.log_passes()
