# recipe=best: teach a scout, search with it, and let the picture vote on the agent.


rule spyc_search:
    input:
        **SCOUT_FILES,
        scenes=rules.spyc_scenes.output[0],
        scout=rules.spyc_teach.output.scout,
        probabilities=rules.spyc_predict.output.probabilities,
        record=run.record("spyc_search"),
    output:
        **SHARD_FILES,
    log:
        f"{SCOPE_LOGS}/spyc_search_{{shard}}.log",
    benchmark:
        f"{SCOPE_LOGS}/spyc_search_{{shard}}.tsv"
    conda:
        ENVIRONMENT
    threads: SHARD_THREADS
    resources:
        **GPUS,
    params:
        data=SPYC_DATA,
        shards=settings.shards,
        search=SEARCH_SETTINGS,
    script:
        "../../workflow_scripts/spyc/spyc_search.py"


rule spyc_choose:
    input:
        **ALL_SHARDS_FILES,
        sprites=rules.spyc_teach.output.sprites,
        probabilities=rules.spyc_predict.output.probabilities,
        prior=rules.spyc_predict.output.prior,
        mission_index=rules.spyc_index.output[0],
        record=run.record("spyc_choose"),
    output:
        **ANSWER_FILES,
        votes=f"{RESULTS}/{SCOPE}/best/votes.csv",
        estimate=f"{RESULTS}/{SCOPE}/best/estimate.csv",
    log:
        f"{SCOPE_LOGS}/spyc_choose.log",
    benchmark:
        f"{SCOPE_LOGS}/spyc_choose.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../workflow_scripts/spyc/spyc_choose.py"
