# Scoring against spyc_truth. No other rule reads the answers.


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
