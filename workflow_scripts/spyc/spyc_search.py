from pathlib import Path

from snakemake.iocontainers import Snakemake

from hideseek.io.pictures import Picture
from hideseek.models.runtime import Backbone
from hideseek.running.jobs import job
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Taught
from hideseek.search.caching import CachedProposer
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.cascade import CLOSER_BREADTH, CLOSER_ZOOM, Cascade
from hideseek.spyc.fusion.evidence import Evidence, write_evidence
from hideseek.spyc.fusion.inputs import read_inputs
from hideseek.spyc.fusion.model import Fit
from hideseek.spyc.shards import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    cache = Path(params.search["cache"])
    backbone = Backbone.read(files["backbone"], snakemake.threads)
    weights = Taught.read(files["scout"]).weights
    scout = Scout(backbone, weights, CLOSER_ZOOM, CLOSER_BREADTH, takes_close_ups=True)
    inputs, fit = read_inputs(files, params.search), Fit.read(files["fit"])
    closer_scan = CachedProposer(scout, cache, "scans")
    cascade = Cascade(
        fit.model,
        scout,
        closer_scan,
        models.proposer(cache),
        models.embedder(cache),
        models.boxes,
        inputs.scorer,
        inputs.calibration,
    )

    table = inputs.table

    def search(mission: str, picture: Picture) -> Evidence:
        row = table.loc[mission].to_numpy()
        return cascade.run(picture, row, inputs.evidence[mission], *fit.opinions[mission])

    write_evidence(map_shard(snakemake, search), snakemake.output.evidence)
    models.log_passes()
    backbone.log_passes()
