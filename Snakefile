from pathlib import Path

ROOT = Path(str(workflow.current_basedir))


configfile: ROOT / "config.yaml"


include: "rules/common.smk"
include: "rules/spyc/data.smk"
include: "rules/spyc/identity.smk"
include: "rules/models.smk"
include: f"rules/spyc/{RECIPE}.smk"
include: "rules/spyc/review.smk"
include: "rules/spyc/report.smk"
include: "rules/creatures.smk"
include: "rules/locate.smk"
include: "rules/demo.smk"


rule spyc_submission:
    default_target: True
    input:
        rules.spyc_choose.output.submission,
        rules.spyc_choose.output.estimate if IS_BEST else [],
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
