from functools import partial

from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.downloads.fingerprints import write_summary
from hideseek.io.files import read_json
from hideseek.search.cast import Cast
from hideseek.spyc.download import Needs, fetch_pictures
from hideseek.spyc.index import recognise_pictures

snakemake: Snakemake

with job(snakemake):
    params = snakemake.params
    recognise = partial(
        recognise_pictures,
        test=pd.read_parquet(snakemake.input.test),
        test_table=read_json(snakemake.input.layout)["files"][1],
        cast=Cast(**params.cast),
        given=params.given,
    )
    needs = Needs(**params.needs)
    summary = fetch_pictures(params.folder, needs, recognise) | {"is_whole": needs.every == 1}
    write_summary(summary, params.folder, snakemake.output[0])
