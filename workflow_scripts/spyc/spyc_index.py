from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json, write_json
from hideseek.search.cast import Cast
from hideseek.spyc.index import build_index
from hideseek.spyc.missions import LABEL

snakemake: Snakemake

with job(snakemake):
    index = build_index(
        test=pd.read_parquet(snakemake.input.test),
        labels=pd.read_parquet(snakemake.input.train)[LABEL],
        table_files=read_json(snakemake.input.layout)["files"],
        cast=Cast(**snakemake.params.cast),
        given=snakemake.params.given,
    )
    write_json(index, snakemake.output[0])
