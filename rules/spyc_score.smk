# Scoring against spyc_truth. No other rule reads the answers.

from hideseek.io.sources import file_stamp

TRUTH_STAMP = settings.spyc_truth and file_stamp(Path(settings.spyc_truth))


rule spyc_score:
    input:
        answers=rules.spyc_choose.output.answers,
        truth=settings.spyc_truth or [],
    output:
        f"{RESULTS}/{SCOPE}/score.csv",
    log:
        f"{SCOPE_LOGS}/spyc_score.log",
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
        truth_stamp=TRUTH_STAMP,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_score.py"


rule spyc_score_identity:
    input:
        agents=rules.spyc_predict.output.agents,
        prior=rules.spyc_predict.output.prior,
        truth=settings.spyc_truth or [],
    output:
        f"{RESULTS}/spyc/identity_score.csv",
    log:
        f"{LOGS}/spyc_score_identity.log",
    conda:
        ENVIRONMENT
    params:
        cast=agents.model_dump(),
        truth_stamp=TRUTH_STAMP,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_score_identity.py"
