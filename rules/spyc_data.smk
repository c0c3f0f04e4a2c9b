# Fetching, reading and checking the Spy-C data.
#
# A source's files are not declared inputs: their names are unknown, and Snakemake would overlook a
# replacement with an older date. A fingerprint of them is a param, so any change starts a rerun.
# Every rule that reads them takes it, since an upstream output that comes out the same starts none.

from hideseek.search.cast import AGENTS, read_cast
from hideseek.io.digests import library_digest
from hideseek.io.downloads.addresses import SPYC_ON_KAGGLE
from hideseek.io.downloads.fingerprints import download_params, is_whole
from hideseek.io.names import PICTURE_SUFFIXES, TABLE_SUFFIXES
from hideseek.io.sources import fingerprint
from hideseek.spyc.index import INDEX_SETTINGS
from hideseek.spyc.missions import TABLE_SETTINGS

with reading_settings():
    agents = read_cast(settings.spyc_cast or AGENTS)

SPYC_OFFICIAL = f"{settings.downloads}/spyc"
TABLE_DOWNLOAD = download_params(f"{SPYC_OFFICIAL}/kaggle", WORK)
PICTURE_DOWNLOAD = download_params(f"{SPYC_OFFICIAL}/huggingface", WORK)
PICTURES_NEEDED = {
    # Otherwise a trial after a whole run would index the data anew, and outdate its answers.
    "every": 1 if is_whole(PICTURE_DOWNLOAD) else settings.every,
    "teaching_scenes": 0 if settings.recipe == "editorial" else settings.teaching_scenes,
    "checks_precision": settings.precision == "auto",
}

SPYC_CODE = library_digest()
SPYC_DATA = settings.spyc_data or SPYC_OFFICIAL
if settings.spyc_data:
    SPYC_TABLES = fingerprint(SPYC_DATA, TABLE_SUFFIXES)
    SPYC_PICTURES = fingerprint(SPYC_DATA, PICTURE_SUFFIXES)
else:
    SPYC_TABLES = TABLE_DOWNLOAD["files"]
    # With the needs, or a trial's index would pass for whole after a failed full download.
    SPYC_PICTURES = [SPYC_TABLES, PICTURE_DOWNLOAD["files"], PICTURES_NEEDED]


rule spyc_download_tables:
    output:
        f"{RESULTS}/spyc/downloaded_tables.json",
    log:
        f"{LOGS}/spyc_download_tables.log",
    localrule: True  # A cluster's compute nodes may have no network.
    conda:
        ENVIRONMENT
    params:
        **TABLE_DOWNLOAD,
        handle=SPYC_ON_KAGGLE,
        code=library_digest(),
    script:
        "../workflow_scripts/downloads/download_kaggle.py"


rule spyc_tables:
    input:
        [] if settings.spyc_data else rules.spyc_download_tables.output,
    output:
        train=f"{WORK}/spyc/train.parquet",
        test=f"{WORK}/spyc/test.parquet",
        layout=f"{WORK}/spyc/layout.json",
    log:
        f"{LOGS}/spyc_tables.log",
    conda:
        ENVIRONMENT
    params:
        given=settings.pick(*TABLE_SETTINGS) | {"spyc_data": SPYC_DATA},
        tables=SPYC_TABLES,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_tables.py"


rule spyc_download_pictures:
    input:
        **rules.spyc_tables.output,
        sprites=rules.spyc_download_tables.output,
    output:
        f"{RESULTS}/spyc/downloaded_pictures.json",
    log:
        f"{LOGS}/spyc_download_pictures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **PICTURE_DOWNLOAD,
        needs=PICTURES_NEEDED,
        given=settings.pick(*INDEX_SETTINGS),
        cast=agents.model_dump(),
        code=library_digest(),
    script:
        "../workflow_scripts/spyc/spyc_download_pictures.py"


rule spyc_index:
    input:
        **rules.spyc_tables.output,
        download=[] if settings.spyc_data else rules.spyc_download_pictures.output,
    output:
        f"{WORK}/spyc/index.json",
    log:
        f"{LOGS}/spyc_index.log",
    conda:
        ENVIRONMENT
    params:
        given=settings.pick(*INDEX_SETTINGS) | {"spyc_data": SPYC_DATA},
        tables=SPYC_TABLES,
        pictures=SPYC_PICTURES,
        cast=agents.model_dump(),
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc/spyc_index.py"
