from pathlib import Path

from hideseek.config import as_typed, validate_config
from hideseek.running.jobs import reading_settings


configfile: Path(workflow.basedir) / "config.yaml"


with reading_settings():
    settings = validate_config(config | as_typed(workflow.config_settings.config_args))

RESULTS = settings.results
WORK = f"{RESULTS}/work"
LOGS = f"{RESULTS}/logs"
ENVIRONMENT = Path(workflow.basedir) / "envs" / "environment.yaml"


include: "rules/safeguards.smk"
include: "rules/spyc_data.smk"
include: "rules/spyc_identity.smk"
include: "rules/models.smk"
include: "rules/spyc_location.smk"
include: f"rules/spyc_{SPYC_RECIPE}.smk"
include: "rules/spyc_score.smk"
include: "rules/creatures.smk"
include: "rules/creatures_score.smk"
include: "rules/review.smk"
include: "rules/reports.smk"
include: "rules/locate.smk"
include: "rules/demo.smk"
include: "rules/cluster.smk"


rule spyc_submission:
    default_target: True
    input:
        rules.spyc_choose.output.submission,
        rules.spyc_score.output if settings.spyc_truth else [],


rule spyc_identity:
    input:
        rules.spyc_predict.output.table,
        rules.spyc_score_identity.output if settings.spyc_truth else [],


rule spyc_cv:
    input:
        rules.spyc_compare.output,


rule creatures_submission:
    input:
        rules.creatures_submit.output.submission,
        rules.creatures_sheet.output,
        rules.creatures_score.output if settings.creatures_truth else [],


rule creatures_cv:
    input:
        rules.creatures_compare.output,
        rules.creatures_score_models.output if settings.creatures_truth else [],


onstart:
    start_run()


onsuccess:
    finish_run()


onerror:
    explain_failure()
