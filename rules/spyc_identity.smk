# Naming each mission's agent from the table.

SPYC_RECIPE = settings.recipe or "best"
IS_BEST = SPYC_RECIPE == "best"
IDENTITY_CODE = library_digest()


rule spyc_features:
    input:
        **rules.spyc_tables.output,
    output:
        train=f"{WORK}/spyc/train_features.parquet",
        test=f"{WORK}/spyc/test_features.parquet",
    log:
        f"{LOGS}/spyc_features.log",
    conda:
        ENVIRONMENT
    params:
        recipe=SPYC_RECIPE,
        points_given=settings.spyc_points is not None or settings.spyc_meeting_point is not None,
        code=IDENTITY_CODE,
    script:
        "../workflow_scripts/spyc/spyc_features.py"


rule spyc_hold_out:
    input:
        train=rules.spyc_features.output.train,
        layout=rules.spyc_tables.output.layout,
    output:
        f"{WORK}/spyc/held_out.parquet",
    log:
        f"{LOGS}/spyc_hold_out.log",
    conda:
        ENVIRONMENT
    threads: 5
    params:
        recipe=SPYC_RECIPE,
        code=IDENTITY_CODE,
    script:
        "../workflow_scripts/spyc/spyc_hold_out.py"


rule spyc_compare:
    input:
        train=rules.spyc_tables.output.train,
        layout=rules.spyc_tables.output.layout,
        best=rules.spyc_hold_out.output[0] if IS_BEST else [],
    output:
        f"{RESULTS}/spyc/cv.csv",
    log:
        f"{LOGS}/spyc_compare.log",
    conda:
        ENVIRONMENT
    threads: 5
    params:
        recipe=SPYC_RECIPE,
        code=IDENTITY_CODE,
    script:
        "../workflow_scripts/spyc/spyc_compare.py"


rule spyc_fit:
    input:
        rules.spyc_features.output.train,
    output:
        f"{WORK}/spyc/identity.model",
    log:
        f"{LOGS}/spyc_fit.log",
    conda:
        ENVIRONMENT
    params:
        code=IDENTITY_CODE,
    script:
        "../workflow_scripts/spyc/spyc_fit.py"


rule spyc_predict:
    input:
        **rules.spyc_features.output,
        layout=rules.spyc_tables.output.layout,
        # The editorial's model is fitted on the spot.
        model=rules.spyc_fit.output[0] if IS_BEST else [],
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
        recipe=SPYC_RECIPE,
        code=IDENTITY_CODE,
    script:
        "../workflow_scripts/spyc/spyc_predict.py"
