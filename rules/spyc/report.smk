# The page of Spy-C's results, which `snakemake --report` gathers too.

# The stages whose times are shown, by their logs' names, and the most jobs that each has.
SPYC_JOBS = {
    **{script.stem: 1 for script in ROOT.glob("workflow_scripts/spyc/*.py")},
    **{f"prepare_{role}": 1 for role in MODELS},
    "spyc_download_tables": 1,
    **({"spyc_teach": 1} if IS_BEST else {}),
    "spyc_scan": settings.shards if IS_BEST else 0,
    "spyc_search": settings.shards,
}


rule spyc_report:
    input:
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
        every=settings.every,
        data=verbatim(SPYC_DATA),
        cache=verbatim(settings.cache),
        logs=[LOGS, SCOPE_LOGS],
        jobs=SPYC_JOBS,
    script:
        "../../workflow_scripts/spyc/spyc_report.py"
