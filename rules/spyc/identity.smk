# Naming each mission's agent from the table.


rule spyc_features:
    input:
        **rules.spyc_tables.output,
        record=run.record("spyc_features"),
    output:
        train=f"{WORK}/spyc/train_features.parquet",
        test=f"{WORK}/spyc/test_features.parquet",
        geometry=f"{WORK}/spyc/geometry.json",
    log:
        f"{LOGS}/spyc_features.log",
    benchmark:
        f"{LOGS}/spyc_features.tsv"
    conda:
        ENVIRONMENT
    params:
        recipe=SPYC_RECIPE,
        points_given=settings.spyc_points is not None or settings.spyc_meeting_point is not None,
    script:
        "../../workflow_scripts/spyc/spyc_features.py"


rule spyc_hold_out:
    input:
        train=rules.spyc_features.output.train,
        layout=rules.spyc_tables.output.layout,
        record=run.record("spyc_hold_out"),
    output:
        f"{WORK}/spyc/held_out.parquet",
    log:
        f"{LOGS}/spyc_hold_out.log",
    benchmark:
        f"{LOGS}/spyc_hold_out.tsv"
    conda:
        ENVIRONMENT
    threads: 5
    params:
        recipe=SPYC_RECIPE,
    script:
        "../../workflow_scripts/spyc/spyc_hold_out.py"


rule spyc_compare:
    input:
        train=rules.spyc_tables.output.train,
        layout=rules.spyc_tables.output.layout,
        best=rules.spyc_hold_out.output[0] if IS_BEST else [],
        record=run.record("spyc_compare"),
    output:
        f"{RESULTS}/spyc/cv.csv",
    log:
        f"{LOGS}/spyc_compare.log",
    benchmark:
        f"{LOGS}/spyc_compare.tsv"
    conda:
        ENVIRONMENT
    threads: 5
    params:
        recipe=SPYC_RECIPE,
    script:
        "../../workflow_scripts/spyc/spyc_compare.py"


rule spyc_fit:
    input:
        rules.spyc_features.output.train,
        record=run.record("spyc_fit"),
    output:
        f"{WORK}/spyc/identity.model",
    log:
        f"{LOGS}/spyc_fit.log",
    benchmark:
        f"{LOGS}/spyc_fit.tsv"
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
        record=run.record("spyc_predict"),
    output:
        table=f"{RESULTS}/spyc/identity.csv",
        agents=f"{WORK}/spyc/agents.json",
        probabilities=f"{WORK}/spyc/probabilities.parquet",
        prior=f"{WORK}/spyc/prior.json",
    log:
        f"{LOGS}/spyc_predict.log",
    benchmark:
        f"{LOGS}/spyc_predict.tsv"
    conda:
        ENVIRONMENT
    params:
        recipe=SPYC_RECIPE,
    script:
        "../../workflow_scripts/spyc/spyc_predict.py"
