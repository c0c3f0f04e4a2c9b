# Creatures of the Static, from the data to the submission. Each recipe has a folder of its own.

from hideseek.io.downloads import folder_name, kaggle_handle

CREATURES_LAYOUT = settings.pick(
    "creatures_data",
    "creatures_train",
    "creatures_test",
    "creatures_sample",
    "creatures_train_images",
    "creatures_test_images",
    "creatures_id_column",
    "creatures_label_column",
)
CREATURES_SHARDS = range(settings.creatures_shards)
CREATURES_WORK = f"{WORK}/creatures/{{recipe}}"
CREATURES_HANDLE = kaggle_handle(settings.creatures_data)

if CREATURES_HANDLE:
    CREATURES_FOLDER = f"{settings.downloads}/creatures/{folder_name(CREATURES_HANDLE)}"
    CREATURES_SUMMARY = f"{RESULTS}/creatures/downloaded.json"
    CREATURES_LAYOUT["creatures_data"] = CREATURES_FOLDER
    CREATURES_FILES = fingerprint_after_download(CREATURES_SUMMARY)

    rule creatures_download:
        input:
            rerun=run.if_stale(downloads_to=CREATURES_FOLDER),
        output:
            CREATURES_SUMMARY,
        log:
            f"{LOGS}/creatures_download.log",
        localrule: True  # A cluster's compute nodes may have no network.
        conda:
            ENVIRONMENT
        params:
            folder=CREATURES_FOLDER,
            handle=CREATURES_HANDLE,
        script:
            "../workflow_scripts/downloads/download_kaggle.py"

else:
    CREATURES_FILES = fingerprint(settings.creatures_data, ANY_SUFFIX)


rule creatures_index:
    input:
        rules.creatures_download.output if CREATURES_HANDLE else [],
        rerun=run.if_stale(),
    output:
        f"{WORK}/creatures/index.json",
    log:
        f"{LOGS}/creatures_index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        given=CREATURES_LAYOUT,
        files=CREATURES_FILES,
        cache=verbatim(settings.cache),
    script:
        "../workflow_scripts/creatures/creatures_index.py"


rule creatures_features:
    input:
        rules.creatures_index.output,
        rerun=run.if_stale(),
    output:
        features=f"{CREATURES_WORK}/features/{{shard}}.parquet",
        problems=f"{CREATURES_WORK}/features/{{shard}}_problems.json",
    log:
        f"{LOGS}/creatures_features_{{recipe}}_{{shard}}.log",
    conda:
        ENVIRONMENT
    params:
        # A file that could not be read may be back, and leave the index just as it was.
        files=CREATURES_FILES,
        shards=settings.creatures_shards,
        cache=verbatim(settings.cache),
    script:
        "../workflow_scripts/creatures/creatures_features.py"


rule creatures_fit:
    input:
        **{
            name: expand(path, shard=CREATURES_SHARDS, allow_missing=True)
            for name, path in rules.creatures_features.output.items()
        },
        image_index=rules.creatures_index.output[0],
        rerun=run.if_stale(),
    output:
        f"{CREATURES_WORK}/model.npz",
    log:
        f"{LOGS}/creatures_fit_{{recipe}}.log",
    conda:
        ENVIRONMENT
    script:
        "../workflow_scripts/creatures/creatures_fit.py"


rule creatures_predict:
    input:
        features=rules.creatures_features.output.features,
        model=rules.creatures_fit.output[0],
        rerun=run.if_stale(),
    output:
        f"{CREATURES_WORK}/predictions/{{shard}}.npz",
    log:
        f"{LOGS}/creatures_predict_{{recipe}}_{{shard}}.log",
    conda:
        ENVIRONMENT
    script:
        "../workflow_scripts/creatures/creatures_predict.py"


CREATURES_PREDICTIONS = {
    "image_index": rules.creatures_index.output[0],
    "predictions": expand(rules.creatures_predict.output, recipe=RECIPE, shard=CREATURES_SHARDS),
}


rule creatures_submit:
    input:
        **CREATURES_PREDICTIONS,
        rerun=run.if_stale(),
    output:
        submission=f"{RESULTS}/creatures/submission.csv",
        probabilities=f"{RESULTS}/creatures/probabilities.csv",
    log:
        f"{LOGS}/creatures_submit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=RECIPE,
    script:
        "../workflow_scripts/creatures/creatures_submit.py"


rule creatures_sheet:
    input:
        **CREATURES_PREDICTIONS,
        model=rules.creatures_fit.output[0].format(recipe=RECIPE),
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/creatures/stages.png",
    log:
        f"{LOGS}/creatures_sheet.log",
    conda:
        ENVIRONMENT
    params:
        recipe=RECIPE,
    script:
        "../workflow_scripts/creatures/creatures_sheet.py"


rule creatures_compare:
    input:
        rules.creatures_index.output,
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/creatures/cv.csv",
    log:
        f"{LOGS}/creatures_compare.log",
    conda:
        ENVIRONMENT
    script:
        "../workflow_scripts/creatures/creatures_compare.py"


# Only these two rules read creatures_truth.
rule creatures_score:
    input:
        **CREATURES_PREDICTIONS,
        # So that a score goes out of date with its submission.
        submission=rules.creatures_submit.output.submission,
        truth=settings.creatures_truth or [],
        rerun=run.if_stale(),
    output:
        f"{RESULTS}/creatures/score.csv",
    log:
        f"{LOGS}/creatures_score.log",
    localrule: True
    conda:
        ENVIRONMENT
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
        rerun=run.if_stale(),
    output:
        scores=f"{RESULTS}/creatures/model_scores.csv",
        confusions=f"{RESULTS}/creatures/confusions.csv",
    log:
        f"{LOGS}/creatures_score_models.log",
    conda:
        ENVIRONMENT
    script:
        "../workflow_scripts/creatures/creatures_score_models.py"


CREATURES_STAGES = stage_files("creatures_", shard=CREATURES_SHARDS, recipe=RECIPE)


rule creatures_report:
    input:
        **CREATURES_PREDICTIONS,
        submission=rules.creatures_submit.output.submission,
        sheet=rules.creatures_sheet.output[0],
        comparison=rules.creatures_compare.output[0] if settings.creatures_report_cv else [],
        score=rules.creatures_score.output[0] if settings.creatures_truth else [],
        model_scores=(
            rules.creatures_score_models.output.scores
            if settings.creatures_truth and settings.creatures_report_cv
            else []
        ),
        rerun=run.if_stale(),
    output:
        report(f"{RESULTS}/creatures/report.html", category="Creatures of the Static"),
    log:
        f"{LOGS}/creatures_report.log",
    conda:
        ENVIRONMENT
    params:
        shown={
            "data": settings.creatures_data,
            "answers": settings.creatures_truth,
            "recipe": RECIPE,
        },
        stages=CREATURES_STAGES,
    script:
        "../workflow_scripts/creatures/creatures_report.py"
