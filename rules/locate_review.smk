# Checking the sightings by eye. The verdicts are the user's file: no rule may write to it.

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
