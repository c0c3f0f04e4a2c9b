# recipe=best: teach a scout, search with it, and let the picture vote on the agent.

BEST_CODE = library_digest()
FINDER_FILES = TOOLKIT_FILES | {
    "backbone": MODEL_CARD.format(role="backbone"),
    "precisions": rules.spyc_precision.output[0],
    "mission_index": rules.spyc_index.output[0],
}


rule spyc_teach:
    input:
        **FINDER_FILES,
    output:
        lesson=f"{WORK}/spyc/lesson.npz",
        sprites=f"{WORK}/spyc/sprites.parquet",
        trials=f"{RESULTS}/spyc/best/scout.csv",
    log:
        f"{LOGS}/spyc_teach.log",
    conda:
        ENVIRONMENT
    threads: SAMPLE_THREADS
    resources:
        **GPUS,
    params:
        data=SPYC_DATA,
        pictures=SPYC_PICTURES,
        scenes=settings.teaching_scenes,
        toolkit=TOOLKIT_SETTINGS,
        code=BEST_CODE,
    script:
        "../workflow_scripts/spyc/spyc_teach.py"


rule spyc_search:
    input:
        **FINDER_FILES,
        scenes=rules.spyc_scenes.output[0],
        lesson=rules.spyc_teach.output.lesson,
        probabilities=rules.spyc_predict.output.probabilities,
    output:
        **SHARD_FILES,
    log:
        f"{SCOPE_LOGS}/spyc_search_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: SHARD_THREADS
    resources:
        **GPUS,
    params:
        data=SPYC_DATA,
        shards=settings.shards,
        toolkit=TOOLKIT_SETTINGS,
        code=BEST_CODE,
    script:
        "../workflow_scripts/spyc/spyc_scout.py"


rule spyc_choose:
    input:
        **ALL_SHARDS_FILES,
        sprites=rules.spyc_teach.output.sprites,
        probabilities=rules.spyc_predict.output.probabilities,
        prior=rules.spyc_predict.output.prior,
        mission_index=rules.spyc_index.output[0],
    output:
        **ANSWER_FILES,
        votes=f"{RESULTS}/{SCOPE}/best/votes.csv",
        estimate=f"{RESULTS}/{SCOPE}/best/estimate.csv",
    log:
        f"{SCOPE_LOGS}/spyc_choose.log",
    conda:
        ENVIRONMENT
    params:
        code=BEST_CODE,
    script:
        "../workflow_scripts/spyc/spyc_vote.py"
