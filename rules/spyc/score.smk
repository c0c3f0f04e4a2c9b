# Scoring against spyc_truth. No other rule reads the answers.


rule spyc_score:
    input:
        answers=rules.spyc_choose.output.answers,
        truth=settings.spyc_truth or [],
        record=run.record("spyc_score"),
    output:
        f"{RESULTS}/{SCOPE}/score.csv",
    log:
        f"{SCOPE_LOGS}/spyc_score.log",
    benchmark:
        f"{SCOPE_LOGS}/spyc_score.tsv"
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
        record=run.record("spyc_score_identity"),
    output:
        f"{RESULTS}/spyc/identity_score.csv",
    log:
        f"{LOGS}/spyc_score_identity.log",
    benchmark:
        f"{LOGS}/spyc_score_identity.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
    script:
        "../../workflow_scripts/spyc/spyc_score_identity.py"
