from functools import partial

from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.downloads import write_summary
from hideseek.io.files import read_json
from hideseek.search.cast import Cast
from hideseek.spyc.download import fetch_pictures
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
    summary = fetch_pictures(params.folder, recognise, **params.needs)
    write_summary(summary, params.folder, snakemake.output[0])
