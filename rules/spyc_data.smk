# Reading and checking the Spy-C data.
#
# A source's files are not declared inputs: their names are unknown, and Snakemake would overlook a
# replacement with an older date. A fingerprint of them is a param, so any change starts a rerun.
# Every rule that reads them takes it, since an upstream output that comes out the same starts none.

from hideseek.cast import AGENTS, read_cast
from hideseek.digests import library_digest
from hideseek.names import PICTURE_ENDINGS
from hideseek.roles import TABLE_ENDINGS
from hideseek.sources import fingerprint
from hideseek.spyc.index import INDEX_SETTINGS
from hideseek.spyc.missions import TABLE_SETTINGS

with reading_settings():
    agents = read_cast(settings.spyc_cast or AGENTS)

SPYC_DATA = settings.spyc_data
SPYC_TABLES = fingerprint(SPYC_DATA, TABLE_ENDINGS)
SPYC_PICTURES = fingerprint(SPYC_DATA, PICTURE_ENDINGS)
SPYC_CODE = library_digest("spyc", "vision")


rule spyc_tables:
    output:
        train=f"{WORK}/spyc/train.parquet",
        test=f"{WORK}/spyc/test.parquet",
        layout=f"{WORK}/spyc/layout.json",
    log:
        f"{LOGS}/spyc_tables.log",
    conda:
        ENVIRONMENT
    params:
        given=settings.pick(*TABLE_SETTINGS),
        tables=SPYC_TABLES,
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_tables.py"


rule spyc_index:
    input:
        **rules.spyc_tables.output,
    output:
        f"{WORK}/spyc/index.json",
    log:
        f"{LOGS}/spyc_index.log",
    conda:
        ENVIRONMENT
    params:
        given=settings.pick(*INDEX_SETTINGS),
        tables=SPYC_TABLES,
        pictures=SPYC_PICTURES,
        cast=agents.model_dump(),
        code=SPYC_CODE,
    script:
        "../workflow_scripts/spyc_index.py"
