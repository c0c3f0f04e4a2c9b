from hideseek.running.jobs import job

from snakemake.iocontainers import Snakemake

from hideseek.models.runtime import Backbone
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Checkpoint
from hideseek.search.caching import CachedProposer
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.cascade import scan
from hideseek.spyc.fusion.inputs import write_evidence
from hideseek.spyc.scenes import map_shard

snakemake: Snakemake

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    models = ZeroShotModels.load(files, snakemake.threads, params.search)
    backbone = Backbone.read(files.backbone, snakemake.threads)
    checkpoint = Checkpoint.read(files.scout)
    scout = CachedProposer(Scout(backbone, checkpoint.weights), models.cache, "scans")
    embedder = models.embedder()
    evidence = map_shard(snakemake, lambda _, picture: scan(picture, scout, embedder, checkpoint))
    write_evidence(evidence, snakemake.output.evidence)
    models.log_passes()
    backbone.log_passes()
