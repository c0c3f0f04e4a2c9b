# Checking the Spy-C answers by eye. The verdicts are the user's file: no rule may write to it.

ENDING_NOTES["spyc_gather"] = describe_verdicts_file(
    VERDICTS, "spyc_verdicts", f"{RESULTS}/{SCOPE}"
)
if HAS_VERDICTS:
    ENDING_NOTES["spyc_submission"] = (
        f"That is without your verdicts. spyc_review applies them, in {SPYC_FINAL_ANSWERS}."
    )


rule spyc_gather:
    input:
        answers=rules.spyc_choose.output.answers,
        candidates=(
            [rules.spyc_choose.output.candidates]
            if IS_BEST
            else rules.spyc_choose.input.candidates
        ),
        probabilities=rules.spyc_predict.output.probabilities,
        votes=rules.spyc_choose.output.votes if IS_BEST else [],
        scenes=rules.spyc_scenes.output[0],
        mission_index=rules.spyc_index.output[0],
        rerun=run.if_stale(),
    output:
        f"{WORK}/{SCOPE}/missions.json",
    log:
        f"{SCOPE_LOGS}/spyc_gather.log",
    conda:
        ENVIRONMENT
    script:
        "../../workflow_scripts/spyc/spyc_gather.py"


rule spyc_previews:
    input:
        rules.spyc_gather.output,
        rerun=run.if_stale(),
    output:
        directory(f"{RESULTS}/{SCOPE}/review_pictures"),
    log:
        f"{SCOPE_LOGS}/spyc_previews.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        data=verbatim(SPYC_DATA),
        cache=verbatim(settings.cache),
    script:
        "../../workflow_scripts/spyc/spyc_previews.py"


rule spyc_correct:
    input:
        verdicts=VERDICTS,
        missions=rules.spyc_gather.output[0],
        mission_index=rules.spyc_index.output[0],
        rerun=run.if_stale(),
    output:
        corrected=f"{RESULTS}/{SCOPE}/corrected_{SUBMISSION}",
        by_eye=f"{RESULTS}/{SCOPE}/by_eye.csv",
        verdicts=f"{WORK}/{SCOPE}/verdicts.json",
    log:
        f"{SCOPE_LOGS}/spyc_correct.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
    script:
        "../../workflow_scripts/spyc/spyc_correct.py"


rule spyc_review_page:
    input:
        missions=rules.spyc_gather.output[0],
        previews=rules.spyc_previews.output[0],
        mission_index=rules.spyc_index.output[0],
        verdicts=rules.spyc_correct.output.verdicts if HAS_VERDICTS else [],
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/{SCOPE}/review.html",
    log:
        f"{SCOPE_LOGS}/spyc_review_page.log",
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
        every=settings.every,
        verdicts_file=verbatim(str(Path(VERDICTS).absolute())),
    script:
        "../../workflow_scripts/spyc/spyc_review_page.py"


rule spyc_review:
    input:
        SPYC_FINAL_ANSWERS,
        rules.spyc_review_page.output,
        rules.spyc_previews.output,
        rules.spyc_correct.output if HAS_VERDICTS else [],
        # A report from before the verdicts would name the uncorrected file.
        SPYC_REPORT if HAS_VERDICTS and Path(SPYC_REPORT).exists() else [],
