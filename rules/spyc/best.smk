# recipe=best: the scout scans every scene, and the slow models run only where the answer could
# change. They do so in two rounds, and the second uses what was learned from the first.

from hideseek.io.parallel import MAX_THREADS

TEACHING_THREADS = CORES if ON_GPU else MAX_THREADS
SCOUT_FILES = MODEL_FILES | {
    "backbone": MODEL_SPEC.format(role="backbone"),
    "picture_index": rules.spyc_index.output[0],
}


rule spyc_teach:
    input:
        **SCOUT_FILES,
        rerun=run.if_stale(),
    output:
        scout=f"{WORK}/spyc/scout.npz",
    log:
        f"{LOGS}/spyc_teach.log",
    conda:
        ENVIRONMENT
    threads: TEACHING_THREADS
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        pictures=SPYC_PICTURES,
        scenes=settings.teaching_scenes,
        search=SEARCH_SETTINGS,
    script:
        "../../workflow_scripts/spyc/spyc_teach.py"


FUSION_FILES = {
    "scout": rules.spyc_teach.output.scout,
    "probabilities": rules.spyc_predict.output.probabilities,
    "picture_index": rules.spyc_index.output[0],
}


rule spyc_scan:
    input:
        **SCOUT_FILES,
        scenes=rules.spyc_scenes.output[0],
        scout=rules.spyc_teach.output.scout,
        rerun=run.if_stale(),
    output:
        evidence=f"{WORK}/{SCOPE}/scanned/{{shard}}.npz",
        problems=f"{WORK}/{SCOPE}/scanned/{{shard}}_problems.json",
    log:
        f"{SCOPE_LOGS}/spyc_scan_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: SHARD_THREADS
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        shards=settings.shards,
        search=SEARCH_SETTINGS,
    script:
        "../../workflow_scripts/spyc/spyc_scan.py"


rule spyc_calibrate:
    input:
        **FUSION_FILES,
        **all_shards(rules.spyc_scan.output),
        rerun=run.if_stale(),
    output:
        f"{WORK}/{SCOPE}/fusion.npz",
    log:
        f"{SCOPE_LOGS}/spyc_calibrate.log",
    conda:
        ENVIRONMENT
    script:
        "../../workflow_scripts/spyc/spyc_calibrate.py"


rule spyc_search:
    input:
        **SCOUT_FILES | FUSION_FILES,
        scenes=rules.spyc_scenes.output[0],
        evidence=[rules.spyc_scan.output.evidence],
        fit=rules.spyc_calibrate.output[0],
        rerun=run.if_stale(),
    output:
        evidence=f"{WORK}/{SCOPE}/searched/{{shard}}.npz",
        problems=f"{WORK}/{SCOPE}/searched/{{shard}}_problems.json",
    log:
        f"{SCOPE_LOGS}/spyc_search_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: SHARD_THREADS
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        shards=settings.shards,
        search=SEARCH_SETTINGS,
        is_last=False,
    script:
        "../../workflow_scripts/spyc/spyc_search.py"


rule spyc_teach_again:
    input:
        **SCOUT_FILES | FUSION_FILES,
        **all_shards(rules.spyc_search.output),
        scenes=rules.spyc_scenes.output[0],
        rerun=run.if_stale(),
    output:
        f"{WORK}/{SCOPE}/fusion_again.npz",
    log:
        f"{SCOPE_LOGS}/spyc_teach_again.log",
    conda:
        ENVIRONMENT
    threads: TEACHING_THREADS
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        search=SEARCH_SETTINGS,
    script:
        "../../workflow_scripts/spyc/spyc_teach_again.py"


rule spyc_search_again:
    input:
        **SCOUT_FILES | FUSION_FILES,
        scenes=rules.spyc_scenes.output[0],
        evidence=[rules.spyc_search.output.evidence],
        fit=rules.spyc_teach_again.output[0],
        rerun=run.if_stale(),
    output:
        evidence=f"{WORK}/{SCOPE}/searched_again/{{shard}}.npz",
        problems=f"{WORK}/{SCOPE}/searched_again/{{shard}}_problems.json",
    log:
        f"{SCOPE_LOGS}/spyc_search_again_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: SHARD_THREADS
    resources:
        **GPUS,
    params:
        data=verbatim(SPYC_DATA),
        shards=settings.shards,
        search=SEARCH_SETTINGS,
        is_last=True,
    script:
        "../../workflow_scripts/spyc/spyc_search.py"


rule spyc_choose:
    input:
        **FUSION_FILES,
        **all_shards(rules.spyc_search_again.output),
        rerun=run.if_stale(),
    output:
        **ANSWER_FILES,
        candidates=f"{WORK}/{SCOPE}/candidates.parquet",
        votes=f"{RESULTS}/{SCOPE}/best/votes.csv",
        estimate=f"{RESULTS}/{SCOPE}/best/estimate.csv",
        scout=f"{RESULTS}/{SCOPE}/best/scout.csv",
    log:
        f"{SCOPE_LOGS}/spyc_choose.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../workflow_scripts/spyc/spyc_choose.py"
