# Checking the sightings by eye. The verdicts are the user's file: no rule may write to it.

LOCATE_VERDICTS = settings.locate_verdicts or f"{RESULTS}/locate/verdicts.csv"
HAS_LOCATE_VERDICTS = Path(LOCATE_VERDICTS).is_file()


rule locate_previews:
    input:
        picture_index=rules.locate_index.output[0],
        record=run.record("locate_previews"),
    output:
        directory(f"{RESULTS}/{LOCATE_SCOPE}/review_pictures"),
    log:
        f"{LOGS}/locate_previews.log",
    benchmark:
        f"{LOGS}/locate_previews.tsv"
    conda:
        ENVIRONMENT
    threads: 4
    params:
        **settings.pick("pictures", "every", "cache"),
    script:
        "../workflow_scripts/locate/locate_previews.py"


rule locate_correct:
    input:
        verdicts=LOCATE_VERDICTS if HAS_LOCATE_VERDICTS else [],
        sightings=rules.locate.output.sightings,
        picture_index=rules.locate_index.output[0],
        record=run.record("locate_correct"),
    output:
        sightings=f"{RESULTS}/{LOCATE_SCOPE}/corrected_sightings.csv",
        coco=f"{RESULTS}/{LOCATE_SCOPE}/corrected_coco.json",
        sprites=directory(f"{RESULTS}/{LOCATE_SCOPE}/sprites"),
        verdicts=f"{WORK}/{LOCATE_SCOPE}/verdicts.json",
    log:
        f"{LOGS}/locate_correct.log",
    benchmark:
        f"{LOGS}/locate_correct.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **settings.pick("pictures", "every"),
        cast=cast.model_dump(),
    script:
        "../workflow_scripts/locate/locate_correct.py"


rule locate_review_page:
    input:
        sightings=rules.locate.output.sightings,
        picture_index=rules.locate_index.output[0],
        previews=rules.locate_previews.output[0],
        verdicts=rules.locate_correct.output.verdicts,
        record=run.record("locate_review_page"),
    output:
        f"{RESULTS}/{LOCATE_SCOPE}/review.html",
    log:
        f"{LOGS}/locate_review_page.log",
    benchmark:
        f"{LOGS}/locate_review_page.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cast=cast.model_dump(),
        every=settings.every,
        verdicts_file=lambda _: str(Path(LOCATE_VERDICTS).absolute()),
    script:
        "../workflow_scripts/locate/locate_review_page.py"


rule locate_review:
    input:
        rules.locate_review_page.output,
        rules.locate_previews.output,
        rules.locate_correct.output,
