# recipe=editorial: the detector searches every scene, and the table alone names the agent.


rule spyc_search:
    input:
        **MODEL_FILES,
        scenes=rules.spyc_scenes.output[0],
        rerun=run.if_stale(),
    output:
        candidates=f"{WORK}/{SCOPE}/editorial/{{shard}}.parquet",
        problems=f"{WORK}/{SCOPE}/editorial/{{shard}}_problems.json",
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
    script:
        "../../workflow_scripts/spyc/spyc_search_editorial.py"


rule spyc_choose:
    input:
        **all_shards(rules.spyc_search.output),
        agents=rules.spyc_predict.output.agents,
        mission_index=rules.spyc_index.output[0],
        rerun=run.if_stale(),
    output:
        **ANSWER_FILES,
    log:
        f"{SCOPE_LOGS}/spyc_choose.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../workflow_scripts/spyc/spyc_choose_editorial.py"
