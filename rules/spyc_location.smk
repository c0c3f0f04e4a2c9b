# Finding each mission's agent in its picture.

from hideseek.shards import MOST_THREADS, threads_per_shard

# A trial's files never take the place of a whole run's.
SCOPE = "spyc" if settings.every == 1 else f"spyc/partial_every_{settings.every}"
SUBMISSION = "submission.csv" if settings.every == 1 else "partial_answers.csv"
SHARDS = range(settings.shards)

TOOLKIT_FILES = {
    "detector": MODEL_CARD.format(role="detector"),
    "classifier": MODEL_CARD.format(role="classifier"),
    "queries": PROMPTS.format(role="detector"),
    "prompts": PROMPTS.format(role="classifier"),
}
TOOLKIT_SETTINGS = {"characters": list(agents.characters), **settings.pick("boxes", "cache")}


rule spyc_precision:
    input:
        **TOOLKIT_FILES,
        mission_index=rules.spyc_index.output[0],
    output:
        f"{WORK}/spyc/precisions.json",
    log:
        f"{LOGS}/spyc_precision.log",
    conda:
        ENVIRONMENT
    threads: MOST_THREADS
    params:
        data=settings.spyc_data,
        pictures=SPYC_PICTURES,
        precision=settings.precision,
        toolkit=TOOLKIT_SETTINGS,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_precision.py"


rule spyc_scenes:
    input:
        rules.spyc_index.output,
    output:
        f"{WORK}/{SCOPE}/scenes.json",
    log:
        f"{LOGS}/spyc_scenes.log",
    conda:
        ENVIRONMENT
    params:
        data=settings.spyc_data,
        pictures=SPYC_PICTURES,
        every=settings.every,
        cache=settings.cache,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_scenes.py"


rule spyc_search:
    input:
        **TOOLKIT_FILES,
        scenes=rules.spyc_scenes.output[0],
        precisions=rules.spyc_precision.output[0],
    output:
        candidates=f"{WORK}/{SCOPE}/candidates/{{shard}}.parquet",
        problems=f"{WORK}/{SCOPE}/candidates/{{shard}}_problems.json",
    log:
        f"{LOGS}/spyc_search_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: threads_per_shard(workflow.resource_settings.cores or 1, settings.shards)
    params:
        data=settings.spyc_data,
        shards=settings.shards,
        toolkit=TOOLKIT_SETTINGS,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_search.py"


rule spyc_choose:
    input:
        candidates=expand(rules.spyc_search.output.candidates, shard=SHARDS),
        problems=expand(rules.spyc_search.output.problems, shard=SHARDS),
        agents=rules.spyc_predict.output.agents,
        mission_index=rules.spyc_index.output[0],
    output:
        submission=f"{RESULTS}/{SCOPE}/{SUBMISSION}",
        answers=f"{WORK}/{SCOPE}/answers.parquet",
    log:
        f"{LOGS}/spyc_choose.log",
    conda:
        ENVIRONMENT
    params:
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_choose.py"
