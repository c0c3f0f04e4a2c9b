from pathlib import Path

import numpy as np
from snakemake.iocontainers import Snakemake

from hideseek.io.files import write_json
from hideseek.io.pictures import Picture
from hideseek.running.jobs import job
from hideseek.scout.backbone import load_backbone
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Taught
from hideseek.search.caching import CachedProposer
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.evidence import Evidence, write_evidence
from hideseek.spyc.fusion.scanning import scan_scene
from hideseek.spyc.shards import open_shard

snakemake: Snakemake

with job(snakemake) as log:
    files, params = dict(snakemake.input.items()), snakemake.params
    models, taught = (
        ZeroShotModels.load(files, snakemake.threads, params.search),
        Taught.read(files["scout"]),
    )
    backbone, cache = (
        load_backbone(files["backbone"], models.detector),
        Path(params.search["cache"]),
    )
    scout = CachedProposer(Scout(backbone, taught.weights), cache, "scans")
    embedder, dimensions = (
        models.pipeline(cache).embedder,
        models.scorer.classes.embeddings.shape[1],
    )

    def scan(_: str, picture: Picture) -> Evidence:
        judged = taught.judged.get(picture.key, np.empty((0, 4)))
        return scan_scene(picture, scout, embedder, judged, dimensions)

    shard = open_shard(
        params.data, files["scenes"], snakemake.wildcards.shard, params.shards, snakemake.threads
    )
    write_evidence(shard.map(scan), snakemake.output.evidence)
    write_json(shard.problems, snakemake.output.problems)
    models.log_passes()
    backbone.log_passes()
