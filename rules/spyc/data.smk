# Fetching, reading and checking the Spy-C data.

from hideseek.io.downloads import SPYC_ON_KAGGLE
from hideseek.spyc.index import INDEX_SETTINGS
from hideseek.spyc.missions import TABLE_SETTINGS


rule spyc_download_tables:
    input:
        rerun=run.if_stale(downloads_to=TABLE_FOLDER),
    output:
        TABLE_SUMMARY,
    log:
        f"{LOGS}/spyc_download_tables.log",
    localrule: True  # A cluster's compute nodes may have no network.
    conda:
        ENVIRONMENT
    params:
        folder=TABLE_FOLDER,
        handle=SPYC_ON_KAGGLE,
    script:
        "../../workflow_scripts/downloads/download_kaggle.py"


rule spyc_tables:
    input:
        [] if settings.spyc_data else rules.spyc_download_tables.output,
        rerun=run.if_stale(),
    output:
        train=f"{WORK}/spyc/train.parquet",
        test=f"{WORK}/spyc/test.parquet",
        layout=f"{WORK}/spyc/layout.json",
    log:
        f"{LOGS}/spyc_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        given=settings.pick(*TABLE_SETTINGS) | {"spyc_data": SPYC_DATA},
        tables=SPYC_TABLES,
    script:
        "../../workflow_scripts/spyc/spyc_tables.py"


rule spyc_download_pictures:
    input:
        **rules.spyc_tables.output,
        sprites=rules.spyc_download_tables.output,
        rerun=run.if_stale(downloads_to=PICTURE_FOLDER),
    output:
        PICTURE_SUMMARY,
    log:
        f"{LOGS}/spyc_download_pictures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=PICTURE_FOLDER,
        needs=PICTURES_NEEDED,
        given=settings.pick(*INDEX_SETTINGS),
        cast=agents.model_dump(),
    script:
        "../../workflow_scripts/spyc/spyc_download_pictures.py"


rule spyc_index:
    input:
        **rules.spyc_tables.output,
        download=[] if settings.spyc_data else rules.spyc_download_pictures.output,
        rerun=run.if_stale(),
    output:
        f"{WORK}/spyc/index.json",
    log:
        f"{LOGS}/spyc_index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        given=settings.pick(*INDEX_SETTINGS) | {"spyc_data": SPYC_DATA},
        tables=SPYC_TABLES,
        pictures=SPYC_PICTURES,
        cast=agents.model_dump(),
    script:
        "../../workflow_scripts/spyc/spyc_index.py"


rule spyc_scenes:
    input:
        rules.spyc_index.output,
        rerun=run.if_stale(),
    output:
        f"{WORK}/{SCOPE}/scenes.json",
    log:
        f"{SCOPE_LOGS}/spyc_scenes.log",
    conda:
        ENVIRONMENT
    params:
        data=verbatim(SPYC_DATA),
        pictures=SPYC_PICTURES,
        every=settings.every,
        cache=verbatim(settings.cache),
    script:
        "../../workflow_scripts/spyc/spyc_scenes.py"
