# Spy-C's scores and report.


# Only these two rules read spyc_truth.
rule spyc_score:
    input:
        answers=rules.spyc_choose.output.answers,
        truth=settings.spyc_truth or [],
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/{SCOPE}/score.csv",
    log:
        f"{SCOPE_LOGS}/spyc_score.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
    script:
        "../../workflow_scripts/spyc/spyc_score.py"


rule spyc_score_identity:
    input:
        agents=rules.spyc_predict.output.agents,
        prior=rules.spyc_predict.output.prior,
        truth=settings.spyc_truth or [],
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/spyc/identity_score.csv",
    log:
        f"{LOGS}/spyc_score_identity.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
    script:
        "../../workflow_scripts/spyc/spyc_score_identity.py"


SPYC_STAGES = stage_files(
    ("spyc_", "prepare_"),
    without=() if IS_BEST else ("spyc_fit",),  # Logs outlive a change of recipe.
    shard=range(settings.shards),
    role=list(MODELS),
)


rule spyc_report:
    input:
        answers=SPYC_FINAL_ANSWERS,
        mission_index=rules.spyc_index.output[0],
        model=rules.spyc_fit.output[0] if IS_BEST else [],
        features=rules.spyc_features.output.test,
        missions=rules.spyc_gather.output[0],
        train=rules.spyc_tables.output.train,
        geometry=rules.spyc_features.output.geometry,
        held_out=rules.spyc_hold_out.output[0],
        comparison=rules.spyc_compare.output[0] if settings.spyc_report_cv else [],
        score=rules.spyc_score.output[0] if settings.spyc_truth else [],
        by_eye=rules.spyc_correct.output.by_eye if HAS_VERDICTS else [],
        estimate=rules.spyc_choose.output.estimate if IS_BEST else [],
        scout=rules.spyc_choose.output.scout if IS_BEST else [],
        rerun=run.if_stale(),
    output:
        report(SPYC_REPORT, category="Where Is Spy-C?"),
    log:
        f"{SCOPE_LOGS}/spyc_report.log",
    conda:
        ENVIRONMENT
    params:
        shown={
            "data": SPYC_DATA,
            "answers": settings.spyc_truth,
            "recipe": RECIPE,
            "detector": MODELS["detector"],
            "classifier": MODELS["classifier"],
        },
        every=settings.every,
        data=verbatim(SPYC_DATA),
        stages=SPYC_STAGES,
    script:
        "../../workflow_scripts/spyc/spyc_report.py"
