# Naming each mission's agent from the table.


rule spyc_features:
    input:
        **rules.spyc_tables.output,
        rerun=run.if_stale(),
    output:
        train=f"{WORK}/spyc/train_features.parquet",
        test=f"{WORK}/spyc/test_features.parquet",
        geometry=f"{WORK}/spyc/geometry.json",
    log:
        f"{LOGS}/spyc_features.log",
    conda:
        ENVIRONMENT
    params:
        recipe=RECIPE,
        points_given=settings.spyc_points is not None or settings.spyc_meeting_point is not None,
    script:
        "../../workflow_scripts/spyc/spyc_features.py"


rule spyc_hold_out:
    input:
        train=rules.spyc_features.output.train,
        layout=rules.spyc_tables.output.layout,
        rerun=run.if_stale(),
    output:
        f"{WORK}/spyc/held_out.parquet",
    log:
        f"{LOGS}/spyc_hold_out.log",
    conda:
        ENVIRONMENT
    threads: 5
    params:
        recipe=RECIPE,
    script:
        "../../workflow_scripts/spyc/spyc_hold_out.py"


rule spyc_compare:
    input:
        train=rules.spyc_tables.output.train,
        layout=rules.spyc_tables.output.layout,
        best=rules.spyc_hold_out.output[0] if IS_BEST else [],
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/spyc/cv.csv",
    log:
        f"{LOGS}/spyc_compare.log",
    conda:
        ENVIRONMENT
    threads: 5
    params:
        recipe=RECIPE,
    script:
        "../../workflow_scripts/spyc/spyc_compare.py"


rule spyc_fit:
    input:
        rules.spyc_features.output.train,
        rerun=run.if_stale(),
    output:
        f"{WORK}/spyc/identity.model",
    log:
        f"{LOGS}/spyc_fit.log",
    conda:
        ENVIRONMENT
    script:
        "../../workflow_scripts/spyc/spyc_fit.py"


rule spyc_predict:
    input:
        **rules.spyc_features.output,
        layout=rules.spyc_tables.output.layout,
        # The editorial's model is fitted on the spot.
        model=rules.spyc_fit.output[0] if IS_BEST else [],
        rerun=run.if_stale(),
    output:
        table=f"{RESULTS}/spyc/identity.csv",
        agents=f"{WORK}/spyc/agents.json",
        probabilities=f"{WORK}/spyc/probabilities.parquet",
        prior=f"{WORK}/spyc/prior.json",
    log:
        f"{LOGS}/spyc_predict.log",
    conda:
        ENVIRONMENT
    params:
        recipe=RECIPE,
    script:
        "../../workflow_scripts/spyc/spyc_predict.py"
