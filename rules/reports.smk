# A page of results for each problem, which `snakemake --report` gathers too.

# The stages whose times are shown, by their logs' names, and the most jobs that each has.
STAGES = [each.name for each in workflow.rules]
SPYC_JOBS = {
    **{name: 1 for name in STAGES if name.startswith("spyc_")},
    **{f"prepare_{role}": 1 for role in MODELS},
    "spyc_search": settings.shards,
}
CREATURES_JOBS = {
    name + ending: settings.creatures_shards
    for name in STAGES
    for ending in ("", f"_{CREATURES_RECIPE}")
    if name.startswith("creatures_")
}


rule spyc_report:
    input:
        missions=rules.spyc_gather.output[0],
        train=rules.spyc_tables.output.train,
        layout=rules.spyc_tables.output.layout,
        held_out=rules.spyc_hold_out.output[0],
        comparison=rules.spyc_compare.output[0] if settings.spyc_report_cv else [],
        score=rules.spyc_score.output[0] if settings.spyc_truth else [],
        by_eye=rules.spyc_correct.output.by_eye if HAS_VERDICTS else [],
        estimate=rules.spyc_choose.output.estimate if IS_BEST else [],
        scout=rules.spyc_teach.output.validation if IS_BEST else [],
        lesson=rules.spyc_teach.output.scout if IS_BEST else [],
    output:
        report(f"{RESULTS}/{SCOPE}/report.html", category="Where Is Spy-C?"),
    log:
        f"{SCOPE_LOGS}/spyc_report.log",
    conda:
        ENVIRONMENT
    params:
        shown={
            "data": SPYC_DATA,
            "answers": settings.spyc_truth,
            "recipe": SPYC_RECIPE,
            "detector": MODELS["detector"],
            "classifier": MODELS["classifier"],
        },
        recipe=SPYC_RECIPE,
        points_given=rules.spyc_features.params.points_given,
        every=settings.every,
        data=SPYC_DATA,
        cache=settings.cache,
        logs=[LOGS, SCOPE_LOGS],
        jobs=SPYC_JOBS,
        code=library_digest(),
    script:
        "../workflow_scripts/spyc/spyc_report.py"


rule creatures_report:
    input:
        **CREATURES_PREDICTIONS,
        submission=rules.creatures_submit.output.submission,
        sheet=rules.creatures_sheet.output[0],
        comparison=rules.creatures_compare.output[0] if settings.creatures_report_cv else [],
        score=rules.creatures_score.output[0] if settings.creatures_truth else [],
        model_scores=(
            rules.creatures_score_models.output.scores
            if settings.creatures_truth and settings.creatures_report_cv
            else []
        ),
    output:
        report(f"{RESULTS}/creatures/report.html", category="Creatures of the Static"),
    log:
        f"{LOGS}/creatures_report.log",
    conda:
        ENVIRONMENT
    params:
        shown={
            "data": settings.creatures_data,
            "answers": settings.creatures_truth,
            "recipe": CREATURES_RECIPE,
        },
        jobs=CREATURES_JOBS,
        code=library_digest(),
    script:
        "../workflow_scripts/creatures/creatures_report.py"
