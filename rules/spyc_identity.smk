# Naming each mission's agent from the table.


rule spyc_features:
    input:
        **rules.spyc_tables.output,
    output:
        train=f"{WORK}/spyc/train_features.parquet",
        test=f"{WORK}/spyc/test_features.parquet",
        geometry=f"{WORK}/spyc/geometry.json",
    log:
        f"{LOGS}/spyc_features.log",
    conda:
        ENVIRONMENT
    params:
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_features.py"


rule spyc_compare:
    input:
        train=rules.spyc_features.output.train,
        geometry=rules.spyc_features.output.geometry,
    output:
        f"{RESULTS}/spyc/cv.csv",
    log:
        f"{LOGS}/spyc_compare.log",
    conda:
        ENVIRONMENT
    threads: 5
    params:
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_compare.py"


rule spyc_fit:
    input:
        train=rules.spyc_features.output.train,
        geometry=rules.spyc_features.output.geometry,
    output:
        f"{WORK}/spyc/identity.skops",
    log:
        f"{LOGS}/spyc_fit.log",
    conda:
        ENVIRONMENT
    params:
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_fit.py"


rule spyc_predict:
    input:
        test=rules.spyc_features.output.test,
        model=rules.spyc_fit.output[0],
    output:
        table=f"{RESULTS}/spyc/identity.csv",
        agents=f"{WORK}/spyc/agents.json",
    log:
        f"{LOGS}/spyc_predict.log",
    conda:
        ENVIRONMENT
    params:
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_predict.py"
