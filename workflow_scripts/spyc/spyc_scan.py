from pathlib import Path

import numpy as np
from snakemake.iocontainers import Snakemake

from hideseek.io.pictures import Picture
from hideseek.models.runtime import Backbone
from hideseek.running.jobs import job
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Taught
from hideseek.search.caching import CachedProposer
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.evidence import Evidence, write_evidence
from hideseek.spyc.fusion.scanning import scan_scene
from hideseek.spyc.shards import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    backbone = Backbone.read(files["backbone"], snakemake.threads)
    taught, cache = Taught.read(files["scout"]), Path(params.search["cache"])
    scout = CachedProposer(Scout(backbone, taught.weights, takes_close_ups=True), cache, "scans")
    embedder = models.embedder(cache)
    dimensions = models.scorer.classes.embeddings.shape[1]

    def scan(_: str, picture: Picture) -> Evidence:
        judged = taught.judged.get(picture.key, np.empty((0, 4)))
        return scan_scene(picture, scout, embedder, judged, dimensions)

    write_evidence(map_shard(snakemake, scan), snakemake.output.evidence)
    models.log_passes()
    backbone.log_passes()
