from pathlib import Path

from hideseek.running.jobs import job

import pandas as pd
from snakemake.iocontainers import Snakemake

from hideseek.io.files import read_json
from hideseek.io.sources import Source
from hideseek.pages.report.spyc import (
    explain_cells,
    held_out_errors,
    overruled,
    shapes,
    with_labels,
)
from hideseek.pages.report.stages import time_by_stage
from hideseek.pages.review.spyc import CAVEAT
from hideseek.pages.writing import read_rows, write_page
from hideseek.spyc.missions import LABEL
from hideseek.spyc.table.geometry import read_geometry
from hideseek.spyc.table.model import TableModel

snakemake: Snakemake

with job(snakemake) as log:
    files, params = snakemake.input, snakemake.params
    train, missions = pd.read_parquet(files.train), read_json(files.missions)
    model = TableModel.load(files.model) if files.model else None
    write_page(
        "report/spyc.html",
        Path(snakemake.output[0]),
        settings=params.shown,
        every=params.every,
        answers_file=Path(files.answers).name,
        answered=len(missions),
        **{name: read_rows(files[name]) for name in ("score", "estimate", "by_eye", "comparison")},
        caveat=CAVEAT,
        shapes=shapes(train, read_geometry(files.geometry)),
        errors=held_out_errors(train[LABEL], pd.read_parquet(files.held_out)),
        cells=model and explain_cells(model, pd.read_parquet(files.features), missions),
        scout=with_labels(read_rows(files.scout), read_json(files.mission_index)["characters"]),
        overruled=overruled(missions, Source(params.data, "spyc_data")),
        stages=time_by_stage(params.stages),
    )
    log.info("Wrote the page %s", snakemake.output[0])
