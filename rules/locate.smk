# locate: searching the user's pictures for any cast, and reviewing the sightings.

import math

from hideseek.errors import UserError
from hideseek.io.sources import Source
from hideseek.search.cast import cast_from_setting
from hideseek.search.sprites import find_sprites, is_in_sprite_folder

with exit_on_error():
    cast = cast_from_setting(settings.cast)

LOCATE_SCOPE = "locate" if settings.every == 1 else f"locate/partial_every_{settings.every}"
try:
    LOCATE_NAMES = Source(settings.pictures, "pictures").names(PICTURE_SUFFIXES)
except UserError:
    LOCATE_NAMES = []  # locate_index reports the cause.
LOCATE_SCENES = sum(not is_in_sprite_folder(name) for name in LOCATE_NAMES)
# No more shards than pictures, so that a single picture gets all the cores.
LOCATE_SHARDS = max(1, min(settings.shards, math.ceil(LOCATE_SCENES / settings.every)))
LOCATE_PARAMS = {
    "data": verbatim(settings.pictures),
    "pictures": fingerprint(settings.pictures, PICTURE_SUFFIXES),
}
LOCATE_SPEC = f"{WORK}/locate/{{role}}.json"
LOCATE_MODELS = {role: settings.model_for(role, "locate") for role in MODELS}
LOCATE_FILES = {
    "picture_index": f"{WORK}/locate/index.json",
    "detector": LOCATE_SPEC.format(role="detector"),
    "classifier": LOCATE_SPEC.format(role="classifier"),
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
        LOCATE_SPEC,
    log:
        f"{LOGS}/locate_prepare_{{role}}.log",
    localrule: True
    params:
        name=lambda wildcards: LOCATE_MODELS[wildcards.role],
        local_files=lambda wildcards: fingerprint(LOCATE_MODELS[wildcards.role], ANY_SUFFIX),


rule locate_search:
    input:
        **LOCATE_FILES,
        backbone=LOCATE_SPEC.format(role="backbone") if find_sprites(LOCATE_NAMES, cast) else [],
        rerun=run.if_stale(),
    output:
        f"{WORK}/{LOCATE_SCOPE}/{{shard}}.parquet",
    log:
        f"{LOGS}/locate_search_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: CORES if ON_GPU else threads_per_shard(CORES, LOCATE_SHARDS)
    resources:
        **GPUS,
    params:
        **LOCATE_PARAMS,
        cast=cast.model_dump(),
        cache=verbatim(settings.cache),
        sightings=settings.sightings,
        threshold=settings.threshold,
        shards=LOCATE_SHARDS,
        every=settings.every,
    script:
        "../workflow_scripts/locate/locate_search.py"


rule locate:
    input:
        shards=expand(rules.locate_search.output[0], shard=range(LOCATE_SHARDS)),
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


# --- The review page. The verdicts are the user's file: no rule may write to it. ---

LOCATE_VERDICTS = settings.locate_verdicts or f"{RESULTS}/locate/verdicts.csv"
HAS_LOCATE_VERDICTS = Path(LOCATE_VERDICTS).is_file()
ENDING_NOTES["locate_correct"] = describe_verdicts_file(
    LOCATE_VERDICTS, "locate_verdicts", f"{RESULTS}/{LOCATE_SCOPE}"
)


rule locate_previews:
    input:
        picture_index=rules.locate_index.output[0],
        rerun=run.if_stale(),
    output:
        directory(f"{RESULTS}/{LOCATE_SCOPE}/review_pictures"),
    log:
        f"{LOGS}/locate_previews.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        pictures=verbatim(settings.pictures),
        every=settings.every,
        cache=verbatim(settings.cache),
    script:
        "../workflow_scripts/locate/locate_previews.py"


rule locate_correct:
    input:
        verdicts=LOCATE_VERDICTS if HAS_LOCATE_VERDICTS else [],
        sightings=rules.locate.output.sightings,
        picture_index=rules.locate_index.output[0],
        rerun=run.if_stale(),
    output:
        sightings=f"{RESULTS}/{LOCATE_SCOPE}/corrected_sightings.csv",
        coco=f"{RESULTS}/{LOCATE_SCOPE}/corrected_coco.json",
        sprites=directory(f"{RESULTS}/{LOCATE_SCOPE}/sprites"),
        verdicts=f"{WORK}/{LOCATE_SCOPE}/verdicts.json",
    log:
        f"{LOGS}/locate_correct.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        pictures=verbatim(settings.pictures),
        every=settings.every,
        cast=cast.model_dump(),
        threshold=settings.threshold,
    script:
        "../workflow_scripts/locate/locate_correct.py"


rule locate_review_page:
    input:
        sightings=rules.locate.output.sightings,
        picture_index=rules.locate_index.output[0],
        previews=rules.locate_previews.output[0],
        verdicts=rules.locate_correct.output.verdicts,
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/{LOCATE_SCOPE}/review.html",
    log:
        f"{LOGS}/locate_review_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cast=cast.model_dump(),
        threshold=settings.threshold,
        every=settings.every,
        verdicts_file=verbatim(str(Path(LOCATE_VERDICTS).absolute())),
    script:
        "../workflow_scripts/locate/locate_review_page.py"


rule locate_review:
    input:
        rules.locate_review_page.output,
        rules.locate_previews.output,
        rules.locate_correct.output,
