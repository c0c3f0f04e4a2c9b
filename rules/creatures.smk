# Creatures of the Static, from the data to the submission. Each recipe has a folder of its own.

from hideseek.io.digests import library_digest
from hideseek.io.downloads.addresses import folder_name, kaggle_handle
from hideseek.io.downloads.fingerprints import download_params
from hideseek.io.names import ANY_SUFFIX
from hideseek.io.sources import fingerprint

CREATURES_RECIPE = settings.recipe or "best"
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
CREATURES_CODE = library_digest()
CREATURES_SHARDS = range(settings.creatures_shards)
CREATURES_WORK = f"{WORK}/creatures/{{recipe}}"
CREATURES_HANDLE = kaggle_handle(settings.creatures_data)

if CREATURES_HANDLE:
    CREATURES_DOWNLOAD = download_params(
        f"{settings.downloads}/creatures/{folder_name(CREATURES_HANDLE)}", WORK
    )
    CREATURES_LAYOUT["creatures_data"] = CREATURES_DOWNLOAD["folder"]
    CREATURES_FILES = CREATURES_DOWNLOAD["files"]

    rule creatures_download:
        output:
            f"{RESULTS}/creatures/downloaded.json",
        log:
            f"{LOGS}/creatures_download.log",
        localrule: True  # A cluster's compute nodes may have no network.
        conda:
            ENVIRONMENT
        params:
            **CREATURES_DOWNLOAD,
            handle=CREATURES_HANDLE,
            code=library_digest(),
        script:
            "../workflow_scripts/downloads/download_kaggle.py"

else:
    CREATURES_FILES = fingerprint(settings.creatures_data, ANY_SUFFIX)


rule creatures_index:
    input:
        rules.creatures_download.output if CREATURES_HANDLE else [],
    output:
        f"{WORK}/creatures/index.json",
    log:
        f"{LOGS}/creatures_index.log",
    conda:
        ENVIRONMENT
    params:
        given=CREATURES_LAYOUT,
        files=CREATURES_FILES,
        cache=settings.cache,
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_index.py"


rule creatures_features:
    input:
        rules.creatures_index.output,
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
        cache=settings.cache,
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_features.py"


rule creatures_fit:
    input:
        **{
            name: expand(path, shard=CREATURES_SHARDS, allow_missing=True)
            for name, path in rules.creatures_features.output.items()
        },
        image_index=rules.creatures_index.output[0],
    output:
        f"{CREATURES_WORK}/model.npz",
    log:
        f"{LOGS}/creatures_fit_{{recipe}}.log",
    conda:
        ENVIRONMENT
    params:
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_fit.py"


rule creatures_predict:
    input:
        features=rules.creatures_features.output.features,
        model=rules.creatures_fit.output[0],
    output:
        f"{CREATURES_WORK}/predictions/{{shard}}.npz",
    log:
        f"{LOGS}/creatures_predict_{{recipe}}_{{shard}}.log",
    conda:
        ENVIRONMENT
    params:
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_predict.py"


CREATURES_PREDICTIONS = {
    "image_index": rules.creatures_index.output[0],
    "predictions": expand(
        rules.creatures_predict.output, recipe=CREATURES_RECIPE, shard=CREATURES_SHARDS
    ),
}


rule creatures_submit:
    input:
        **CREATURES_PREDICTIONS,
    output:
        submission=f"{RESULTS}/creatures/submission.csv",
        probabilities=f"{RESULTS}/creatures/probabilities.csv",
    log:
        f"{LOGS}/creatures_submit.log",
    conda:
        ENVIRONMENT
    params:
        recipe=CREATURES_RECIPE,
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_submit.py"


rule creatures_sheet:
    input:
        **CREATURES_PREDICTIONS,
        model=rules.creatures_fit.output[0].format(recipe=CREATURES_RECIPE),
    output:
        f"{RESULTS}/creatures/stages.png",
    log:
        f"{LOGS}/creatures_sheet.log",
    conda:
        ENVIRONMENT
    params:
        recipe=CREATURES_RECIPE,
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_sheet.py"


rule creatures_compare:
    input:
        rules.creatures_index.output,
    output:
        f"{RESULTS}/creatures/cv.csv",
    log:
        f"{LOGS}/creatures_compare.log",
    conda:
        ENVIRONMENT
    params:
        code=CREATURES_CODE,
    script:
        "../workflow_scripts/creatures/creatures_compare.py"
