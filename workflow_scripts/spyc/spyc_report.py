from pathlib import Path

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.sources import Source
from hideseek.pages.report.spyc_overruled import overruled
from hideseek.pages.report.spyc_table import held_out_errors, shapes
from hideseek.pages.report.stages import read_usages, time_by_stage
from hideseek.pages.review.previews import Previews
from hideseek.pages.review.spyc.estimate import CAVEAT
from hideseek.pages.writing import read_rows, write_page
from hideseek.running.jobs import job
from hideseek.spyc.missions import LABEL
from hideseek.spyc.table.geometry import read_geometry

snakemake: Snakemake

with job(snakemake) as log:
    files, params = snakemake.input, snakemake.params
    train, missions = pd.read_parquet(files.train), read_json(files.missions)
    write_page(
        "report/spyc.html",
        Path(snakemake.output[0]),
        settings=params.shown,
        every=params.every,
        answered=len(missions),
        **{name: read_rows(files[name]) for name in ("score", "estimate", "by_eye", "comparison")},
        caveat=CAVEAT,
        shapes=shapes(train, read_geometry(files.geometry)),
        errors=held_out_errors(train[LABEL], pd.read_parquet(files.held_out)),
        scout=read_rows(files.scout),
        overruled=overruled(
            missions, Previews(Source(params.data, "spyc_data"), Path(params.cache))
        ),
        stages=time_by_stage(read_usages(*params.logs), params.jobs),
    )
    log.info("Wrote the page %s", snakemake.output[0])
