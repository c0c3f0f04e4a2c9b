# What both recipes need to find each mission's agent in its picture.

from hideseek.io.parallel import threads_per_shard

# A trial's files never take the place of a whole run's.
SCOPE = "spyc" if settings.every == 1 else f"spyc/partial_every_{settings.every}"
SCOPE_LOGS = LOGS if settings.every == 1 else f"{LOGS}/partial_every_{settings.every}"
SUBMISSION = "submission.csv" if settings.every == 1 else "partial_answers.csv"
ANSWER_FILES = {
    "submission": f"{RESULTS}/{SCOPE}/{SUBMISSION}",
    "answers": f"{WORK}/{SCOPE}/answers.parquet",
}

SHARD_THREADS = CORES if ON_GPU else threads_per_shard(CORES, settings.shards)
SHARD_FILES = {
    "candidates": f"{WORK}/{SCOPE}/{SPYC_RECIPE}/{{shard}}.parquet",
    "problems": f"{WORK}/{SCOPE}/{SPYC_RECIPE}/{{shard}}_problems.json",
}
ALL_SHARDS_FILES = {
    name: expand(file, shard=range(settings.shards)) for name, file in SHARD_FILES.items()
}

MODEL_FILES = {
    "detector": MODEL_CARD.format(role="detector"),
    "classifier": MODEL_CARD.format(role="classifier"),
    "queries": PROMPTS.format(role="detector"),
    "prompts": PROMPTS.format(role="classifier"),
}
SEARCH_SETTINGS = {
    "cast": agents.model_dump(),
    **settings.pick("prompt", "distractors", "boxes", "cache"),
}


rule spyc_precision:
    input:
        **MODEL_FILES,
        picture_index=rules.spyc_index.output[0],
    output:
        f"{WORK}/spyc/precisions.json",
    log:
        f"{LOGS}/spyc_precision.log",
    conda:
        ENVIRONMENT
    threads: SAMPLE_THREADS
    resources:
        **GPUS,
    params:
        data=SPYC_DATA,
        pictures=SPYC_PICTURES,
        precision=settings.precision,
        device=settings.device,
        gpu_torch=GPU_TORCH,
        search=SEARCH_SETTINGS,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/search/check_precision.py"


rule spyc_scenes:
    input:
        rules.spyc_index.output,
    output:
        f"{WORK}/{SCOPE}/scenes.json",
    log:
        f"{SCOPE_LOGS}/spyc_scenes.log",
    conda:
        ENVIRONMENT
    params:
        data=SPYC_DATA,
        pictures=SPYC_PICTURES,
        every=settings.every,
        cache=settings.cache,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_scenes.py"


BEST_CODE = library_digest()
SCOUT_FILES = MODEL_FILES | {
    "backbone": MODEL_CARD.format(role="backbone"),
    "precisions": rules.spyc_precision.output[0],
    "picture_index": rules.spyc_index.output[0],
}


rule spyc_teach:
    input:
        **SCOUT_FILES,
    output:
        scout=f"{WORK}/spyc/scout.npz",
        sprites=f"{WORK}/spyc/sprites.parquet",
        validation=f"{RESULTS}/spyc/best/scout.csv",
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
        search=SEARCH_SETTINGS,
        code=BEST_CODE,
    script:
        "../workflow_scripts/search/teach_scout.py"
