# recipe=editorial: the detector searches every scene, and the table alone names the agent.


rule spyc_search:
    input:
        **MODEL_FILES,
        scenes=rules.spyc_scenes.output[0],
        precisions=rules.spyc_precision.output[0],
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
        search=SEARCH_SETTINGS,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_search_editorial.py"


rule spyc_choose:
    input:
        **ALL_SHARDS_FILES,
        agents=rules.spyc_predict.output.agents,
        mission_index=rules.spyc_index.output[0],
    output:
        **ANSWER_FILES,
    log:
        f"{SCOPE_LOGS}/spyc_choose.log",
    conda:
        ENVIRONMENT
    params:
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_choose_editorial.py"
