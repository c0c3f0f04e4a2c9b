# locate: any cast in any pictures.

from hideseek.locate import descriptions
from hideseek.locate.planning import plan_search, unlike_the_cast
from hideseek.search import prompts as teachers

LOCATE_PLAN = plan_search(settings, cast)
LOCATE_NEEDS_BACKBONE = LOCATE_PLAN.has_sprites or LOCATE_PLAN.may_scout
LOCATE_PARAMS = {
    "data": verbatim(settings.pictures),
    "pictures": fingerprint(settings.pictures, PICTURE_SUFFIXES),
}
LOCATE_CARD = f"{WORK}/locate/{{role}}.json"
LOCATE_PROMPTS = f"{WORK}/locate/{{role}}_prompts.npz"
LOCATE_TEXTS = {
    "detector": descriptions.detector_texts(cast),
    "classifier": descriptions.classifier_texts(cast, settings.prompt, settings.distractors),
    "backbone": [],
}
if LOCATE_PLAN.may_scout:
    LOCATE_TEXTS["detector"] += teachers.detector_texts(cast)
    LOCATE_TEXTS["classifier"] += teachers.classifier_texts(cast, settings.prompt, [])
LOCATE_FILES = {
    "picture_index": f"{WORK}/locate/index.json",
    "detector": LOCATE_CARD.format(role="detector"),
    "classifier": LOCATE_CARD.format(role="classifier"),
    "queries": LOCATE_PROMPTS.format(role="detector"),
    "prompts": LOCATE_PROMPTS.format(role="classifier"),
}


rule locate_index:
    input:
        rerun=run.if_stale(),
    output:
        LOCATE_FILES["picture_index"],
    log:
        f"{LOGS}/locate_index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **LOCATE_PARAMS,
        cast=cast.model_dump(),
        cache=verbatim(settings.cache),
    script:
        "../workflow_scripts/locate/locate_index.py"


use rule prepare_model as locate_model with:
    input:
        rules.locate_index.output,
        rerun=run.if_stale(is_usable=is_usable),
    output:
        card=LOCATE_CARD,
        prompts=LOCATE_PROMPTS,
    log:
        f"{LOGS}/locate_prepare_{{role}}.log",
    localrule: True
    params:
        texts=lambda wildcards: LOCATE_TEXTS[wildcards.role],


use rule spyc_precision as locate_precision with:
    input:
        **LOCATE_FILES,
        rerun=run.if_stale(),
    output:
        f"{WORK}/locate/precisions.json",
    log:
        f"{LOGS}/locate_precision.log",
    params:
        **LOCATE_PARAMS,
        queries=descriptions.PROBES,


use rule spyc_teach as locate_teach with:
    input:
        **LOCATE_FILES,
        precisions=rules.locate_precision.output[0],
        backbone=LOCATE_CARD.format(role="backbone"),
        rerun=run.if_stale(),
    output:
        scout=f"{WORK}/locate/scout.npz",
    log:
        f"{LOGS}/locate_teach.log",
    params:
        **LOCATE_PARAMS,
        search={
            "cast": cast.model_dump(),
            "distractors": unlike_the_cast(settings.distractors, cast),
            **settings.pick("prompt", "boxes", "cache"),
        },


rule locate_search:
    input:
        **LOCATE_FILES,
        backbone=LOCATE_CARD.format(role="backbone") if LOCATE_NEEDS_BACKBONE else [],
        scout=rules.locate_teach.output.scout if LOCATE_PLAN.may_scout else [],
        precisions=rules.locate_precision.output[0],
        rerun=run.if_stale(),
    output:
        f"{WORK}/{LOCATE_SCOPE}/{{shard}}.parquet",
    log:
        f"{LOGS}/locate_search_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: CORES if ON_GPU else threads_per_shard(CORES, LOCATE_PLAN.shards)
    resources:
        **GPUS,
    params:
        **LOCATE_PARAMS,
        search={
            "cast": cast.model_dump(),
            **settings.pick("prompt", "distractors", "sightings", "cache"),
        },
        shards=LOCATE_PLAN.shards,
        every=settings.every,
    script:
        "../workflow_scripts/locate/locate_search.py"


rule locate:
    input:
        shards=expand(rules.locate_search.output[0], shard=range(LOCATE_PLAN.shards)),
        picture_index=rules.locate_index.output[0],
        rerun=run.if_stale(),
    output:
        sightings=f"{RESULTS}/{LOCATE_SCOPE}/sightings.csv",
        counts=f"{RESULTS}/{LOCATE_SCOPE}/counts.csv",
        coco=f"{RESULTS}/{LOCATE_SCOPE}/coco.json",
        drawn=directory(f"{RESULTS}/{LOCATE_SCOPE}/pictures"),
    log:
        f"{LOGS}/locate.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **LOCATE_PARAMS,
        characters=verbatim(list(cast.characters)),
        every=settings.every,
        threshold=settings.threshold,
    script:
        "../workflow_scripts/locate/locate.py"
