# Reading and checking the Spy-C data.
#
# A source's files are not declared inputs: their names are unknown, and Snakemake would overlook a
# replacement with an older date. A fingerprint of them is a param, so any change starts a rerun.

from hideseek.cast import AGENTS, read_cast
from hideseek.digests import library_digest
from hideseek.names import PICTURE_ENDINGS
from hideseek.roles import TABLE_ENDINGS
from hideseek.sources import fingerprint
from hideseek.spyc.index import INDEX_SETTINGS
from hideseek.spyc.missions import TABLE_SETTINGS

with reading_settings():
    agents = read_cast(settings.spyc_cast or AGENTS)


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
        tables=fingerprint(settings.spyc_data, TABLE_ENDINGS),
        code=library_digest("spyc"),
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
        pictures=fingerprint(settings.spyc_data, PICTURE_ENDINGS),
        cast=agents.model_dump(),
    script:
        "../workflow_scripts/spyc_index.py"
