# Scoring against creatures_truth. No other rule reads the answers.

from hideseek.io.sources import file_stamp

CREATURES_TRUTH_STAMP = settings.creatures_truth and file_stamp(Path(settings.creatures_truth))


rule creatures_score:
    input:
        **CREATURES_PREDICTIONS,
        # So that a score goes out of date with its submission.
        submission=rules.creatures_submit.output.submission,
        truth=settings.creatures_truth or [],
    output:
        f"{RESULTS}/creatures/score.csv",
    log:
        f"{LOGS}/creatures_score.log",
    conda:
        ENVIRONMENT
    params:
        truth_stamp=CREATURES_TRUTH_STAMP,
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_score.py"


rule creatures_score_models:
    input:
        image_index=rules.creatures_index.output[0],
        model=rules.creatures_fit.output[0].format(recipe="editorial"),
        crops=expand(
            rules.creatures_features.output.features, recipe="editorial", shard=CREATURES_SHARDS
        ),
        predictions=expand(rules.creatures_predict.output, recipe="best", shard=CREATURES_SHARDS),
        truth=settings.creatures_truth or [],
    output:
        scores=f"{RESULTS}/creatures/model_scores.csv",
        confusions=f"{RESULTS}/creatures/confusions.csv",
    log:
        f"{LOGS}/creatures_score_models.log",
    conda:
        ENVIRONMENT
    params:
        truth_stamp=CREATURES_TRUTH_STAMP,
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_score_models.py"
